"""The kinds of value in a teacher's TOML files, each with its parser."""

import math
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from diam_arena.config import switch
from diam_arena.settings import milliseconds
from diam_arena.text import one_line
from diam_arena.times import read_time

_MOST_POINTS = 1_000_000
_LONGEST = timedelta(weeks=50_000)


@dataclass(frozen=True)
class Penalty:
    """A share of the points earned, or else a number of points."""

    share: float = 0.0
    points: float = 0.0

    def __bool__(self) -> bool:
        return bool(self.share or self.points)

    def __str__(self) -> str:
        return f"{percent(self.share)} of the points earned" if self.share else f"{self.points:g} points"

    def on(self, earned: float) -> float:
        return round(min(earned, self.share * earned + self.points), 2)


def percent(share: float) -> str:
    return f"{round(100 * share, 1):g}%"


def signed_points(value: object) -> float:
    try:
        number = float(str(value).replace(",", "."))
    except ValueError:
        number = math.nan
    if not abs(number) <= _MOST_POINTS:
        raise ValueError("expected a number of points, like 10 or 2.5.")
    return round(number, 2)


def points(value: object) -> float:
    if (number := signed_points(value)) < 0:
        raise ValueError("expected 0 points or more.")
    return number


def share(value: object) -> float:
    found = re.fullmatch(r"(\d{1,3}(?:[.,]\d{1,9})?)\s*(%?)", str(value).strip(), re.ASCII)
    number = float(found[1].replace(",", ".")) / (100 if found[2] else 1) if found else math.nan
    if not 0 <= number <= 1:
        raise ValueError('expected a share from 0% to 100%, in quotes, like "75%".')
    return number


def penalty(value: object) -> Penalty:
    try:
        return Penalty(share=share(value)) if "%" in str(value) else Penalty(points=points(value))
    except ValueError:
        raise ValueError('expected what to take off: a share like "10%", or points like 5.') from None


def text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("expected text in quotes.")
    return value


def line(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int) or not str(value).strip():
        raise ValueError("expected some text in quotes.")
    return one_line(str(value), 500)


def names(value: object) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(
        isinstance(name, str) and re.fullmatch(r"[A-Za-z0-9][\w.+-]*", name, re.ASCII) for name in value
    ):
        raise ValueError('expected a list of plain names in quotes, like ["one", "two"].')
    return tuple(dict.fromkeys(value))


def path_text(value: object) -> str:
    """Read a path. Unlike a `line`, it keeps its spaces and the form of its accents."""
    shown = line(value)
    return value if isinstance(value, str) else shown


def duration(value: object) -> timedelta:
    if (length := milliseconds(value)) > _LONGEST.total_seconds() * 1000:
        raise ValueError('that is too long. Give a length of time like "15min", "6h" or "2 days".')
    return timedelta(milliseconds=length)


def moment(value: object) -> datetime:
    """Read a date and a time. A day alone means its end."""
    written = str(value).strip()
    if re.fullmatch(r"\d{4}-\d\d-\d\d", written):
        written += " 23:59:59"
    if (found := read_time(written)) and 2000 <= found.year < 9000:
        return found
    raise ValueError('expected a date and a time, like "2026-03-06 17:00".')


def time_zone(value: object) -> ZoneInfo:
    # Some systems list their own zone as "localtime", which would differ between machines.
    if not isinstance(value, str) or value not in available_timezones() - {"localtime"}:
        raise ValueError('expected the name of a time zone, like "America/New_York" or "UTC".')
    return ZoneInfo(value)


Line = Annotated[str, line]
Points = Annotated[float, points]
Switch = Annotated[bool, switch]
