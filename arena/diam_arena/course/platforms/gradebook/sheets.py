"""Reads a CSV file as spreadsheets save it."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from diam_arena.errors import InputError
from diam_arena.files import decode
from diam_arena.submissions import code_pages

_MAX_BYTES = 64 << 20
_NUMBER = re.compile(r"-?(\d{1,9}|\d{1,3}([., ]\d{3}){1,2})([.,]\d{1,10})?")
Rows = list[list[str]]


def read_sheet(path: Path) -> tuple[str, str]:
    """The text, and `utf-8`, `utf-8-sig` (Unicode with a mark) or the code page that was guessed.

    Raises InputError.
    """
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f'{path} is a workbook or a zip, not a CSV file. Save it as "CSV UTF-8".')
    if len(data) > _MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {_MAX_BYTES >> 20} MB. Is it the right file?")
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:2]
    encoding = "utf-8" if is_wide else code_pages.likeliest(data, code_pages.WINDOWS)
    if encoding == "utf-8":
        return decode(data).lstrip("\ufeff"), "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
    return data.removeprefix(codecs.BOM_UTF8).decode(encoding, "replace"), encoding


def readings(text: str, path: Path) -> Iterator[Rows]:
    """The rows that are not empty, under each separator in turn. Raises InputError at the end if a
    separator that the file seems to use gave broken quotes."""
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_BYTES))
    text = re.sub(r'\A"?sep=."?[,;]*[\r\n]+', "", text.rstrip("\x1a\0"))
    faults = []
    for separator in sorted(",;\t|", key=text[:5000].count, reverse=True):
        is_padded = text.count(separator + " ") > 0.8 * text.count(separator)
        stream = io.StringIO(text, newline="")
        reader = csv.reader(stream, delimiter=separator, strict=True, skipinitialspace=is_padded)
        try:
            yield [row for row in reader if any(cell.strip() for cell in row)]
        except csv.Error:
            faults.append((separator, reader.line_num))
    if faults and text[:5000].count(faults[0][0]) == max(map(text[:5000].count, ",;\t|")):
        raise InputError(
            f"{path} has a quotation mark out of place, on or before line {faults[0][1]}. "
            "Download it again, or mend it there."
        )


def number(cell: str, grouped: bool = True) -> float | None:
    """The value of `7.5`, `7,50` or `1.000,00`. None for other text, and for the doubtful `1,000`.

    That is 1 where thousands are not `grouped`.
    """
    text = " ".join(cell[:100].split())
    if not _NUMBER.fullmatch(text):
        return None
    text = text.replace(" ", "")
    if grouped and re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", text):
        return None
    *whole, last = re.split("[.,]", text)
    return float(f"{''.join(whole)}.{last}" if whole else last)
