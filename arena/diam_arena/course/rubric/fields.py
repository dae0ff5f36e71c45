"""The kinds of value in a teacher's TOML files, and errors that name the place and the cure."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BaseModel, ConfigDict, PlainValidator, ValidationError, model_validator

from diam_arena.errors import InputError
from diam_arena.text import for_system, one_line, suggest

_MOST_POINTS = 1_000_000
_UNITS = {"s|sec|second": 1, "min|minute": 60, "h|hour": 3600, "d|day": 86400, "week": 7 * 86400}
_AMOUNT = r"(\d{1,4}(?:\.\d{1,4})?) ?([a-z]+) ?"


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


class TableError(ValueError):
    """A fault of a whole table. Its text follows the table's name directly."""


class Table(BaseModel):
    """One table of a file."""

    model_config = ConfigDict(frozen=True, defer_build=True)
    OTHER_KEYS: ClassVar[tuple[str, ...]] = ()
    """Those that something else reads."""

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, table: object) -> object:
        if not isinstance(table, dict):
            raise TableError(" must be a table: its name in brackets, then lines of key = value.")
        known = [*cls.model_fields, *cls.OTHER_KEYS]
        for key in table:
            if key not in known:
                raise TableError(f': unknown key "{one_line(key, 100)}". {suggest(key, known)}')
        return table

    @classmethod
    def read(cls, table: dict[str, Any], where: str) -> Self:
        """Raises InputError."""
        try:
            return cls.model_validate(table)
        except ValidationError as errors:
            error = errors.errors()[0]
        path, cause = error["loc"], error.get("ctx", {}).get("error")
        if isinstance(cause, TableError):
            raise InputError(f"{_place(where, path)}{cause}")
        place, key = _place(where, path[:-1]), path[-1]
        if error["type"] == "missing":
            raise InputError(f"{place} has no {key}. Add a line {key} = ...")
        if cause is None:
            raise InputError(f"{place}: start each {key} with [[{key}]], in double brackets.")
        raise InputError(f'{place}: {key} = "{one_line(str(error["input"]))}": {cause}')


def _place(where: str, path: tuple[int | str, ...]) -> str:
    match path:
        case (name, int(at)):
            return f"{where}, {name} {at + 1}"
        case (name,):
            return f"{where}, [{name}]"
    return where


def beside(folder: Path, written: str) -> Path:
    """A path that a file in `folder` names, whichever system it was written on."""
    path = Path(for_system(written.replace("\\", "/")))
    with suppress(RuntimeError):
        path = path.expanduser()
    return folder.absolute() / path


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


def switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("expected true or false, without quotes.")
    return value


def path_text(value: object) -> str:
    """Unlike a `line`, it keeps its spaces and the form of its accents."""
    shown = line(value)
    return value if isinstance(value, str) else shown


def duration(value: object) -> timedelta:
    words = " ".join(str(value).lower().split())
    amounts = re.findall(_AMOUNT, words) if re.fullmatch(f"(?:{_AMOUNT}){{1,5}}", words) else []
    seconds = [
        float(number) * size
        for number, unit in amounts
        for spellings, size in _UNITS.items()
        if re.fullmatch(f"(?:{spellings})s?", unit)
    ]
    if words != "0" and (not amounts or len(seconds) != len(amounts)):
        raise ValueError('expected a length of time in quotes, like "15min", "6h" or "2 days".')
    return timedelta(seconds=sum(seconds))


def moment(value: object) -> datetime:
    """A day alone means its end."""
    with suppress(ValueError):
        written = str(value).strip()
        if re.fullmatch(r"[2-8]\d{3}-\d\d-\d\d", written):
            return datetime.combine(date.fromisoformat(written), time(23, 59, 59))
        if re.match(r"[2-8]\d{3}-\d\d-\d\d[T ]", written):
            return datetime.fromisoformat(written)
    raise ValueError('expected a date and a time, like "2026-03-06 17:00".')


def time_zone(value: object) -> ZoneInfo:
    # Some systems list their own zone as "localtime", which would differ between machines.
    if not isinstance(value, str) or value not in available_timezones() - {"localtime"}:
        raise ValueError('expected the name of a time zone, like "America/New_York" or "UTC".')
    return ZoneInfo(value)


Line = Annotated[str, PlainValidator(line)]
PathText = Annotated[str, PlainValidator(path_text)]
Points = Annotated[float, PlainValidator(points)]
Switch = Annotated[bool, PlainValidator(switch)]
Deduction = Annotated[Penalty, PlainValidator(penalty)]
Duration = Annotated[timedelta, PlainValidator(duration)]
