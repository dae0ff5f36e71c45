"""Reads a date and time as platforms, spreadsheets and people write it."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime

# How each month starts in English, German, Dutch, French, Spanish, Portuguese and Italian.
_MONTHS = (
    *("jan|ene|gen", "feb|fev", "mar|maa|mrt", "apr|avr|abr", "may|mai|mei|mag", "jun|juin|giu"),
    *("jul|juil|lug", "aug|aou|ago", "sep|set", "oct|okt|out|ott", "nov", "dec|dez|dic"),
)
# Spreadsheets write 2026/3/1 or 1.3.2026, and neither has a second meaning.
_IN_NUMBERS = (
    r"(?P<year>\d{4})[/-](?P<month>\d{1,2})[/-](?P<day>\d{1,2})",
    r"(?P<day>\d{1,2})\.(?P<month>\d{1,2})\.(?P<year>\d{4})",
)
_DAY_FIRST = r"(?P<day>\d{1,2})\.? (?:de )?(?P<month>[a-z]{3,10})\.?,? (?:de )?"
_MONTH_FIRST = r"(?P<month>[a-z]{3,10})\.? (?P<day>\d{1,2}),? "
# A file's name cannot hold a colon, so 9:33 may come as 933.
_REST = (
    r"(?P<year>\d{4}),? (?P<hour>\d{1,2})[:h._]?(?P<minute>\d\d)(?::(?P<second>\d\d))?"
    r"(?: ?(?P<half>[ap])\.? ?m\.?)?$"
)


def read_time(text: str) -> datetime | None:
    """Read a date and time. Return None if it is in doubt, like 01/02/2026 or a day with no time."""
    text = " ".join(text[:100].split())
    for form in _IN_NUMBERS:
        if found := re.fullmatch(form + r" (?P<hour>\d{1,2})(?P<rest>:.*)", text):
            text = "{year}-{month:0>2}-{day:0>2} {hour:0>2}{rest}".format_map(found.groupdict())
    if re.match(r"\d{4}-\d\d-\d\d[T ]\d", text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    found = re.search(_DAY_FIRST + _REST, plain) or re.search(_MONTH_FIRST + _REST, plain)
    if not found:
        return None
    month = next((at for at, starts in enumerate(_MONTHS, 1) if re.match(starts, found["month"])), 0)
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"] == "p")
    try:
        return datetime(
            int(found["year"]),
            month,
            int(found["day"]),
            hour,
            int(found["minute"]),
            int(found["second"] or 0),
        )
    except ValueError:
        return None
