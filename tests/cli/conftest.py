import csv
import json
import os
import subprocess
from pathlib import Path, PosixPath

import pytest

pytest_plugins = ["live", "browser", "hdf5_files"]
ROOT = Path(__file__).resolve().parents[2]


class Braggart:
    """The program, run in a folder of its own."""

    path = os.environ.get("BRAGGART", str(ROOT / "build/braggart"))

    def __init__(self, folder):
        self.folder = folder

    def command(self, *words):
        return [self.path, *map(str, words)]

    def __call__(self, *words, status=0, **options):
        result = subprocess.run(
            self.command(*words),
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=120,
            **options,
        )
        assert result.returncode == status, result.stderr
        return result

    def write(self, name, content):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(content)
        return name

    def table(self, name):
        with (self.folder / name).open() as file:
            return list(csv.DictReader(file))

    def spots(self, *words, **options):
        self("find", *words, "-o", "spots.csv", **options)
        return self.table("spots.csv")

    def clusters(self, *words, **options):
        self("cluster", *words, "-o", "clusters.csv", **options)
        return self.table("clusters.csv")

    def intensities(self, *words, **options):
        return [int(row["intensity"]) for row in self.spots(*words, **options)]

    def records(self, *words, status=0):
        return [
            json.loads(line)
            for line in self("find", *words, "--json", status=status).stdout.splitlines()
        ]

    def info(self, *words):
        return json.loads(self("info", *words, "--json").stdout)

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())


@pytest.fixture
def braggart(tmp_path):
    return Braggart(tmp_path)


class FetchedData(PosixPath):
    """The part of the real data that scripts/fetch_data.py gives. A test of the rest is skipped."""

    def __truediv__(self, name):
        path = super().__truediv__(name)
        if not path.exists():
            pytest.skip(f"{path.name} is not among the files that can be fetched")
        return path


@pytest.fixture
def data():
    folder = Path(os.environ.get("BRAGGART_TEST_DATA", ROOT.parent / "shared/data"))
    if not folder.exists():
        (pytest.fail if "CI" in os.environ else pytest.skip)(f"there is no real data at {folder}")
    is_whole = "CI" in os.environ or (folder / "images/expected.json").exists()
    return folder.resolve() if is_whole else FetchedData(folder.resolve())


@pytest.fixture(params=["cpu", "cuda"])
def device(request, braggart):
    if request.param == "cuda" and not braggart.info()["gpus"]:
        required = os.environ.get("BRAGGART_REQUIRE_GPU") == "1"
        (pytest.fail if required else pytest.skip)("there is no GPU")
    return request.param
