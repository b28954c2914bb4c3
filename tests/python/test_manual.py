"""Runs each page's examples in order, and compares what they print with what the page shows."""

import contextlib
import doctest
import io
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

#: A comment before a block says why it cannot be run here. A block of text after it is its output.
EXAMPLE = re.compile(
    r"(?P<excuse><!-- not run: [^\n]+ -->\n)?```(?P<language>sh|python)\n(?P<code>.*?)```\n"
    r"(?:\n```text\n(?P<output>.*?)```)?",
    re.DOTALL,
)


def examples_of(page):
    return [match for match in EXAMPLE.finditer(page.read_text()) if not match["excuse"]]


def run_shell(code):
    result = subprocess.run(
        ["bash", "-ec", code], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    )
    assert result.returncode == 0, code + result.stdout
    return result.stdout


def run_python(code, names):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, names)
    return printed.getvalue()


@pytest.mark.filterwarnings("ignore::braggart.DataWarning")
@pytest.mark.parametrize("page", [*filter(examples_of, PAGES)], ids=lambda page: page.stem)
def test_the_examples_run_and_print_what_the_page_shows(program, data, monkeypatch, page):
    monkeypatch.chdir(program.folder)
    monkeypatch.setenv("PATH", f"{Path(program.path).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("MPLBACKEND", "agg")
    Path("data").symlink_to(data)
    examples = examples_of(page)
    code = "".join(example["code"] for example in examples)
    if re.search(r"\bframes\b", code) and "simulate frames" not in code:
        program("simulate", "frames")
    names = {}
    for example in examples:
        code = example["code"]
        printed = run_shell(code) if example["language"] == "sh" else run_python(code, names)
        if example["output"]:
            is_alike = doctest.OutputChecker().check_output(
                example["output"], printed, doctest.ELLIPSIS
            )
            assert is_alike, f"{code}\nprints\n{printed}"
        for name in re.findall(r" -o ([\w.]+)", code):
            assert Path(name).stat().st_size > 0
