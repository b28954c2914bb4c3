"""The manual against the program."""

import re

import pytest
from conftest import ROOT


@pytest.mark.parametrize(
    "command", ["find", "index", "show", "cluster", "info", "simulate", "replay"]
)
def test_every_option_is_in_the_manual(braggart, command):
    def options(text):
        return set(re.findall(r"--[a-z0-9][a-z0-9-]*", text)) - {"--help"}

    manual = (ROOT / "docs/command-line.md").read_text()
    section = manual.split(f"\n## braggart {command}\n")[1].split("\n## ")[0]
    offered = options(braggart(command, "--help").stdout)
    if command == "show":
        offered -= options(braggart("find", "--help").stdout) - {"--output"}
    assert options(section) == offered
