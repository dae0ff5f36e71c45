"""Keeps text from bots and users as text, wherever it goes."""

import math
import os
import re
from collections.abc import Iterable
from difflib import get_close_matches
from hashlib import blake2b
from unicodedata import normalize

# Controls, lone surrogates, and the marks that reorder or break a line.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)", re.IGNORECASE)


def printable(text: str) -> str:
    """Spell out all in `text` that a terminal would obey. Newlines and tabs stay."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = 200) -> str:
    """Put `text` on one printable line of at most `limit` characters.

    Accents are composed too, so that a name from a Mac's file equals the same name as typed.
    """
    line = " ".join(printable(normalize("NFC", text)).split())
    return line if len(line) <= limit else line[: limit - 3] + "..."


def csv_cell(value: object) -> object:
    """Write `value` such that no spreadsheet takes it for a formula. Numbers stay numbers."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def markdown(text: str) -> str:
    """Write `text` as literal Markdown on one line."""
    return re.sub(r"[\\`*_\[\]<>|&~#!$]", r"\\\g<0>", one_line(text, 2000))


def file_name(name: str) -> str:
    """Make a file name that every system allows. Different texts get different names, even ignoring case."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,59}", name) and not _WINDOWS_DEVICE.fullmatch(name):
        return name
    readable = for_system(re.sub(r"[^\w-]+", "_", printable(name)).strip("_-")[:40])
    return f"{readable}~{blake2b(name.encode(errors='surrogatepass'), digest_size=4).hexdigest()}"


def for_system(text: str) -> str:
    """Prepare `text` to be a path, an argument or a variable.

    What the locale cannot spell reaches the system in UTF-8.
    Use it on any such text that came from a file's contents, and not from the system itself.
    """
    try:
        os.fsencode(text)
    except UnicodeEncodeError:
        return os.fsdecode(text.encode(errors="backslashreplace"))
    return text


def count(number: int, noun: str) -> str:
    """Write a number with its noun: `1 game`, `1,200 games`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def span(seconds: float) -> str:
    """Write a length of time for a person to read."""
    for unit, size, below in (("ms", 0.001, 1000), ("s", 1, 120), ("min", 60, 120), ("h", 3600, 48)):
        # The unit goes by the number as it will be shown.
        if (number := float(f"{seconds / size:.3g}")) < below:
            return f"{round(number, 4):g} {unit}"
    return f"{seconds / 86400:,.0f} days"


def suggest(word: str, choices: Iterable[str]) -> str:
    """Write a sentence that offers the nearest choice, or lists them all."""
    known = list(choices)
    close = get_close_matches(word[:100].lower().replace("-", "_"), known, n=1)
    return f'Did you mean "{close[0]}"?' if close else f"The choices are: {', '.join(known)}."


def megabytes(size: int) -> str:
    if size >= 1 << 30:
        return f"{size / (1 << 30):,.1f} GB"
    if size < 1 << 20:
        return f"{math.ceil(size / 1024):,} kB"
    return f"{round(size / (1 << 20), 1):g} MB"
