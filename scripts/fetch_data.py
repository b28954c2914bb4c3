#!/usr/bin/env python3
"""Fetches the public files that the tutorials and the tests use, and checks their SHA-256."""

import argparse
import csv
import gzip
import hashlib
import sys
import urllib.request
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[1] / "tests/data_sources.csv"


def fetch(row: dict[str, str], server: str, target: Path) -> None:
    address = f"{server}/{row['repository']}/raw/{row['commit']}/{row['source']}"
    with urllib.request.urlopen(address, timeout=60) as reply:
        content = reply.read()
    if hashlib.sha256(content).hexdigest() != row["sha256"]:
        raise OSError(f"{address} has other contents than those that the tests expect")
    target.parent.mkdir(parents=True, exist_ok=True)
    part = target.with_name(f".{target.name}.part")
    part.write_bytes(gzip.compress(content, mtime=0) if row["change"] == "gzip" else content)
    part.rename(target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder to fill; files that are there stay")
    parser.add_argument("names", nargs="*", help="fetch only the paths that start with these")
    parser.add_argument("--server", default="https://github.com", help="GitHub, or a mirror of it")
    arguments = parser.parse_args()

    with SOURCES.open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table) if row["sha256"]]
    for name in arguments.names:
        if not any(row["path"].startswith(name) for row in rows):
            parser.error(f"{SOURCES} has no file to fetch whose path starts with {name}")
    failures = 0
    for row in rows:
        target = arguments.folder / row["path"]
        if target.exists() or not row["path"].startswith(tuple(arguments.names) or ""):
            continue
        try:
            fetch(row, arguments.server, target)
            print(target)
        except OSError as error:
            print(f"{target} could not be fetched: {error}", file=sys.stderr)
            failures += 1
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
