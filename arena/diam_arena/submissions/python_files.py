"""Reads Python files for their part in a bot. It goes by patterns, since a broken file must be placed too."""

import re

from diam_arena.submissions.work import Name, source_text

_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+([\w., \t]*)", re.MULTILINE)
_RUN = re.compile(r"^(?![ \t]*def )[^#\n]*?(?:(?<![\w.])|(?<=diam_protocol\.))run ?\(", re.MULTILINE)
_ALIAS = re.compile(r"import diam_protocol as (\w+)")
_NOT_BOTS = re.compile(r"test_.*|.*_test|tests?|conftest|setup|__init__", re.IGNORECASE)


def may_be_bot(name: Name) -> bool:
    """Whether `name` is Python, and neither a test, a package's plumbing nor a copy of the SDK."""
    is_aside = not {"tests", "diam_protocol"}.isdisjoint(name.parts[:-1])
    return name.suffix.lower() == ".py" and not is_aside and not _NOT_BOTS.fullmatch(name.stem)


def plays(data: bytes) -> bool:
    """Whether the file starts the SDK's loop, or speaks the protocol by itself."""
    text = source_text(data)
    if "DIAM_ENDPOINT" in text:
        return True
    alias = _ALIAS.search(text)
    return "diam_protocol" in text and bool(_RUN.search(text) or (alias and f"{alias[1]}.run(" in text))


def imports(data: bytes) -> set[str]:
    """Return every word in the names of what the file imports, and `.` if an import is relative."""
    return imports_in(source_text(data))


def imports_in(text: str) -> set[str]:
    words = set()
    for origin, names in _IMPORT.findall(text):
        is_relative = origin.startswith(".")
        words.update(re.findall(r"\w+", f"{origin} {names}" if is_relative or not origin else origin))
        if is_relative:
            words.add(".")
    return words
