"""Reads the values in a teacher's TOML files, and writes such files."""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from diam_arena.errors import InputError
from diam_arena.files import check_keys
from diam_arena.text import one_line

T = TypeVar("T")
_MOST_POINTS = 1_000_000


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


class Fields:
    """One table of a file. Its methods raise InputError, which names the place and the cure."""

    def __init__(self, table: object, keys: Iterable[str], where: str) -> None:
        if not isinstance(table, dict):
            raise InputError(f"{where} must be a table: its name in brackets, then lines of key = value.")
        check_keys(table, keys, where)
        self.table: dict[str, Any] = table
        self.where = where

    def need(self, key: str, parse: Callable[[object], T]) -> T:
        if key not in self.table:
            raise InputError(f"{self.where} has no {key}. Add a line {key} = ...")
        try:
            return parse(self.table[key])
        except ValueError as error:
            raise InputError(f'{self.where}: {key} = "{one_line(str(self.table[key]))}": {error}') from None

    def get(self, key: str, parse: Callable[[object], T], default: T) -> T:
        return self.need(key, parse) if key in self.table else default

    def each(self, key: str, keys: Iterable[str]) -> list["Fields"]:
        """The tables that start with [[key]]."""
        tables = self.table.get(key, [])
        if not isinstance(tables, list):
            raise InputError(f"{self.where}: start each {key} with [[{key}]], in double brackets.")
        return [Fields(table, keys, f"{self.where}, {key} {at}") for at, table in enumerate(tables, 1)]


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


def to_toml(table: Mapping[str, Any]) -> str:
    """For plain values, tables of them, and lists of such tables."""
    lines: list[str] = []
    sections: list[str] = []
    for key, value in table.items():
        if isinstance(value, dict):
            sections.append(f"\n[{key}]\n{to_toml(value)}")
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            sections += [f"\n[[{key}]]\n{to_toml(each)}" for each in value]
        else:
            lines.append(f"{key} = {json.dumps(value, ensure_ascii=False)}\n".replace("\x7f", ""))
    return "".join(lines + sections)
