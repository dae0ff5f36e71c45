"""Knows code by its content, where a file's name hides it."""

import ast
import re
import warnings

from diam_arena.submissions import python_files
from diam_arena.submissions.records import Concern
from diam_arena.submissions.work import PROGRAM_MAGIC, Name, Work, is_code, is_reading_matter, source_text

_PARSED_BYTES = 100_000
_CODE = re.compile(
    r"^[ \t]{0,40}(#!/|#include ?[<\"]|package [\w.]+;?$|(pub )?fn \w+|func \w+|def \w+|function \w+ ?\("
    r"|(public )?class \w+ ?[({:]|(const|let) \w+ =|import [\w.]+;?$|from [\w.]+ import |require[ (][\"'])",
    re.MULTILINE,
)


def is_notebook(name: Name, data: bytes) -> bool:
    ends = data[:2000] + data[-2000:]
    return name.suffix.lower() == ".ipynb" or (b'"nbformat"' in ends and b'"cells"' in ends)


def holds_code(data: bytes) -> bool:
    if data.startswith(PROGRAM_MAGIC):
        return True
    text = source_text(data[:_PARSED_BYTES])
    return not data.startswith(b"%PDF") and ("diam_protocol" in text or bool(_CODE.search(text)))


def hidden_programs(work: Work) -> list[Name]:
    """Return the Python programs whose names do not end in .py."""
    suspects = [
        name
        for name, data in sorted(work.files.items())
        if not is_code(name.name) and not is_reading_matter(name.name) and len(data) <= _PARSED_BYTES
        if python_files.plays(data) and not is_notebook(name, data)
    ]
    return [name for name in suspects[:10] if _is_python(work.files[name])]


def reveal(work: Work, names: list[Name]) -> None:
    """Give each of these Python programs the suffix .py."""
    for old in names:
        if work.is_free(new := old.with_name(f"{old.stem}.py")):
            # An editor that added .txt may have saved it in UTF-16 too, which Python does not read.
            work.files[new] = source_text(work.files.pop(old).replace(b"\r\n", b"\n")).encode()
            work.note_renaming(old, new)
            work.concerns.append(Concern("choice", f"{old} holds a Python bot, and was taken as {new.name}."))


def _is_python(data: bytes) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source_text(data))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
