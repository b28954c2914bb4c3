"""The manual against the program."""

import re

import pytest
from conftest import ROOT


@pytest.mark.parametrize("command", ["find", "cluster", "info", "simulate"])
def test_every_option_is_in_the_manual(braggart, command):
    def options(text):
        return set(re.findall(r"--[a-z0-9][a-z0-9-]*", text)) - {"--help"}

    manual = (ROOT / "docs/command-line.md").read_text()
    section = manual.split(f"\n## braggart {command}\n")[1].split("\n## ")[0]
    assert options(section) == options(braggart(command, "--help").stdout)
