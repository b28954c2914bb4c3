"""Writes what follows from the library's tables: the keywords' types, and tables in the manual.

It needs the built package on PYTHONPATH; `make tables` sees to that. With --check it changes
nothing, and fails if a file is out of date.
"""

import itertools
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from braggart import _core

ROOT = Path(__file__).resolve().parents[1]
Row = dict[str, Any]

HEADER = '''"""The keywords and their types. `make tables` writes this file from src/options/."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypedDict

from numpy.typing import ArrayLike

from ._values import Columns, FilePath, Geometry, Inputs, Pair
'''

#: Each TypedDict's command, bases and description, in an order in which they can be defined.
CLASSES = {
    "Execution": ("find", "TypedDict", "Where and how the work is done."),
    "LatticeOptions": ("find", "Execution", "What decides the lattices of spots."),
    "Options": ("find", "LatticeOptions", "What decides the spots and their lattices."),
    "ReadOptions": ("find", "TypedDict", "Which frames are read, and how."),
    "OutputOptions": ("find", "TypedDict", "What a run writes."),
    "RunOptions": ("find", "Options, ReadOptions, OutputOptions", "All the keywords of a run."),
    "IndexOptions": ("index", "LatticeOptions", "All the keywords of a run over stored spots."),
    "Cut": ("cluster", "TypedDict", "What a cluster on some modules must be like to stay."),
    "ClusterOptions": ("cluster", "Execution", "What decides the clusters."),
    "HitFileOptions": (
        "cluster",
        "ClusterOptions",
        "The same, and how files are read and written.",
    ),
}

#: The keywords that stand for the command line's A:B=N.
OWN_FIELDS = {
    "Cut": "    #: The first and the last module.\n    modules: tuple[int, int | None]\n",
    "ClusterOptions": "    #: Limits for some modules only.\n    cuts: Sequence[Cut]\n",
}


def field(row: Row) -> str:
    meaning = (
        f"If False: {row['help'][0].lower()}{row['help'][1:]}"
        if row["flag_says_false"]
        else row["help"]
    )
    optional = " | None" if row["kind"] == "path" or row["default"].endswith("none") else ""
    comment = textwrap.fill(
        f"{meaning}.", 100, initial_indent="    #: ", subsequent_indent="    #: "
    )
    return f"{comment}\n    {row['keyword']}: {row['type']}{optional}\n"


def belongs_to(name: str, row: Row) -> bool:
    if name == "IndexOptions":
        return row["scope"] not in ("Execution", "LatticeOptions")
    return row["scope"] == name or (name == "Cut" and row["heading"].startswith("Cuts"))


def keyword_types() -> str:
    text = HEADER
    for name, (command, bases, description) in CLASSES.items():
        text += f'\n\nclass {name}({bases}, total=False):\n    """{description}"""\n\n'
        for row in _core.options[command]:
            if belongs_to(name, row):
                text += field(row)
        text += OWN_FIELDS.get(name, "")
    return text


def table_line(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"


def option_tables(command: str) -> Iterator[str]:
    for heading, group in itertools.groupby(_core.options[command], lambda row: row["heading"]):
        rows = list(group)
        defaults = any(row["default"] for row in rows)
        text = (
            table_line(heading, *["Default"] * defaults, "Meaning")
            + "|---" * (2 + defaults)
            + "|\n"
        )
        for row in rows:
            flags = ", ".join(
                f"`{flag} {row['placeholder']}".strip() + "`" for flag in row["flags"]
            )
            sentences = [row["help"], row["more"], "Repeatable" * row["repeats"]]
            text += table_line(
                flags, *[row["default"]] * defaults, ". ".join(filter(None, sentences))
            )
        yield text


def spot_columns() -> str:
    groups: list[tuple[list[str], str]] = []
    for name, meaning in _core.spot_meanings.items():
        if meaning:
            groups.append(([], meaning))
        groups[-1][0].append(f"`{name}`")
    lines = [table_line(", ".join(names), meaning) for names, meaning in groups]
    return "| Column | Meaning |\n|---|---|\n" + "".join(lines)


def with_tables(page: str) -> str:
    """Fills in what lies between `<!-- table: NAME -->` and `<!-- end -->`."""

    def fill(match: re.Match[str]) -> str:
        tables = spot_columns() if match[1] == "spots" else "\n".join(option_tables(match[1]))
        return f"<!-- table: {match[1]} -->\n{tables}<!-- end -->"

    return re.sub(r"<!-- table: (\w+) -->.*?<!-- end -->", fill, page, flags=re.DOTALL)


def main() -> None:
    files = {page: with_tables(page.read_text()) for page in (ROOT / "docs").glob("*.md")}
    files[ROOT / "python/braggart/_keywords.py"] = keyword_types()
    for path, text in files.items():
        if path.read_text() == text:
            continue
        if "--check" in sys.argv:
            sys.exit(f"{path.relative_to(ROOT)} is out of date; run `make tables`")
        path.write_text(text)


if __name__ == "__main__":
    main()
