"""Sphinx's settings for the manual as a site. `make site` builds it, and any warning fails it.

The README is the front page, and its tables of pages are the site's navigation.
"""

import os
import re
from pathlib import Path

import braggart
from sphinx.application import Sphinx
from sphinx.util import logging

ROOT = Path(__file__).resolve().parents[2]

project = "braggart"
copyright = "the braggart maintainers"
release = braggart.__version__

extensions = ["myst_parser", "breathe", "sphinx.ext.autodoc"]
root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "docs/**/*.md"]
myst_heading_anchors = 3
default_role = "literal"

html_theme = "furo"
html_title = f"braggart {release}"
html_show_sourcelink = False

breathe_projects = {"braggart": os.environ["BRAGGART_DOXYGEN_XML"]}
breathe_default_project = "braggart"
breathe_show_include = False
autodoc_member_order = "bysource"
autodoc_type_aliases = {name: name for name in ("ArrayLike", "Columns", "FilePath", "Inputs")}
maximum_signature_line_length = 90


def navigation(readme: str) -> str:
    text = ""
    for table in re.findall(r"(?:^\|.*\n)+", readme.split("\n## Manual\n")[1], re.MULTILINE):
        pages = "\n".join(re.findall(r"\]\(([^)#]+)\.md\)", table))
        caption = table.split("|")[1].strip()
        text += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n"
    return text


def headers() -> str:
    return "".join(
        f"\n## {header.name}\n\n```{{eval-rst}}\n.. doxygenfile:: {header.name}\n```\n"
        for header in sorted((ROOT / "include/braggart").glob("*.hpp"))
    )


def python_names() -> str:
    return (
        "\n```{eval-rst}\n.. automodule:: braggart\n   :members:\n   :undoc-members:\n"
        "   :special-members: __call__\n```\n"
    )


def add_generated_parts(_app: Sphinx, page: str, source: list[str]) -> None:
    if page == root_doc:
        source[0] += navigation(source[0])
    elif page == "docs/cpp-reference":
        source[0] += headers()
    elif page == "docs/python-reference":
        source[0] += python_names()


def demand_docstring(
    _app: Sphinx, kind: str, name: str, _object: object, _options: object, lines: list[str]
) -> None:
    if not "".join(lines).strip():
        logging.getLogger(__name__).warning("the public %s %s has no description", kind, name)


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_generated_parts)
    app.connect("autodoc-process-docstring", demand_docstring)
