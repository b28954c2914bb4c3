"""The list of public sources and its script, against a mirror that is made of the real files."""

import csv
import gzip
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("BRAGGART_TEST_DATA", ROOT.parent / "shared/data"))
ROWS = list(csv.DictReader((ROOT / "tests/data_sources.csv").read_text().splitlines()))

pytestmark = pytest.mark.skipif(not DATA.exists() and "CI" not in os.environ, reason="no real data")


def original(folder, row):
    content = (folder / row["path"]).read_bytes()
    return gzip.decompress(content) if row["change"] == "gzip" else content


def place_in_mirror(folder, row):
    return folder / "mirror" / row["repository"] / "raw" / row["commit"] / row["source"]


def fetch(folder, *names):
    script, mirror = ROOT / "scripts/fetch_data.py", (folder / "mirror").as_uri()
    command = [sys.executable, script, folder / "data", *names, "--server", mirror]
    return subprocess.run(command, capture_output=True, text=True)


def test_every_file_is_fetched_whole_and_a_changed_one_is_refused(tmp_path):
    changed, *sound = [row for row in ROWS if row["sha256"]]
    for row in [changed, *sound]:
        place_in_mirror(tmp_path, row).parent.mkdir(parents=True, exist_ok=True)
        place_in_mirror(tmp_path, row).write_bytes(original(DATA, row) + b"!" * (row is changed))
    assert fetch(tmp_path, "hits/lanl").stdout == f"{tmp_path}/data/hits/lanl_tantalum.tpx3\n"
    result = fetch(tmp_path)
    assert (result.returncode, result.stderr.count("has other contents")) == (1, 1)
    assert not (tmp_path / "data" / changed["path"]).exists()
    assert all(original(tmp_path / "data", row) == original(DATA, row) for row in sound)
    assert "no file to fetch" in fetch(tmp_path, "movies").stderr


def test_every_real_file_has_its_source_listed():
    listed = {row["path"] for row in ROWS}
    made_for_the_tests = {"README.md", "expected.json", "reference", "stand_ins", "formats"}
    names = [path.relative_to(DATA) for path in DATA.rglob("*") if path.is_file()]
    real = [name for name in names if made_for_the_tests.isdisjoint(name.parts)]
    assert real
    assert [name for name in real if listed.isdisjoint({str(name), str(name.parent)})] == []
