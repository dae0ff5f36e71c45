"""Reads and checks every config file: league files, bot.toml, a teacher's files and site.toml.

A parser takes a value as it was written and returns what it means, or raises ValueError with what was
expected. This module adds the file, the table and the key. It uses the standard library alone, because
`--help` and every worker load it.
"""

import re
import tomllib
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

from diam_arena.errors import InputError
from diam_arena.files import read_text
from diam_arena.text import for_system, one_line, suggest

_MOST_TOML_LEVELS = 16
_MOST_TOML_ITEMS = 50_000
_LONGEST_TOML_WORD = 1000
_PROSE_KEYS = ("notes", "reason", "title")

Parser = Callable[[object], Any]
T = TypeVar("T")


@dataclass(frozen=True)
class Section:
    """Stands in place of a parser for a `[table]`, or for a list of `[[tables]]` if it is `repeated`."""

    model: type
    repeated: bool = False


def read_table(model: type[T], table: Mapping[str, Any], where: str, others: Collection[str] = ()) -> T:
    """Make the dataclass `model` from a file's table. Raises InputError.

    A field names its parser, as in `Annotated[int, whole(1, 9)]`, and is required unless it has a default.
    The model may check more in `__post_init__`, by raising InputError. `others` are further keys, which the
    caller reads.
    """
    declared = fields(model)  # type: ignore[arg-type]
    parsers = {each.name: getattr(each.type, "__metadata__", [as_written])[0] for each in declared}
    values = read_values(table, parsers | dict.fromkeys(others, as_written), where)
    for each in declared:
        if each.name not in values and each.default is MISSING and each.default_factory is MISSING:
            raise InputError(f"{where} has no {each.name}.", _how_to_add(each.name, parsers[each.name]))
    try:
        return model(**{key: value for key, value in values.items() if key not in others})
    except InputError as error:
        raise InputError(f"{where}: {error.cause}", error.cure) from None


def _how_to_add(key: str, parser: Parser) -> str:
    """Write the cure for a missing key. Its parser says what it expects when it is given nothing."""
    try:
        parser(None)
    except ValueError as error:
        return f"Add a line {key} = ...: {error}"
    return f"Add a line {key} = ..."


def read_values(
    table: Mapping[str, Any], parsers: Mapping[str, Parser | Section], where: str
) -> dict[str, Any]:
    """Parse each value of a table with its key's parser. Raises InputError."""
    values = {}
    for key, value in table.items():
        if key not in parsers:
            raise InputError(f'{where}: unknown key "{one_line(key, 100)}".', suggest(key, parsers))
        if isinstance(parser := parsers[key], Section):
            values[key] = _read_section(key, value, parser, parsers.keys(), where)
        else:
            values[key] = parsed(f"{where}: {key} =", value, parser)
    return values


def parsed(label: str, value: object, parser: Callable[[object], T]) -> T:
    """Parse the value of a key or a flag, which an error calls `label`. Raises InputError."""
    try:
        return parser(value)
    except ValueError as error:
        raise InputError(f'{label} "{one_line(str(value), 100)}": {error}') from None


def _read_section(key: str, value: Any, section: Section, top_keys: Collection[str], where: str) -> object:
    heading = f"[[{key}]]" if section.repeated else f"[{key}]"
    own_keys = {each.name for each in fields(section.model)}

    def read(table: dict[str, Any], place: str) -> object:
        # TOML puts every line below a heading into that table.
        if misplaced := [name for name in table if name in top_keys and name not in own_keys]:
            raise InputError(
                f"{place}: {misplaced[0]} belongs to the whole file.", f"Move it above the first {heading}."
            )
        return read_table(section.model, table, place)

    if not section.repeated:
        if not isinstance(value, dict):
            raise InputError(
                f"{where}: {key} must be a table.",
                f"Write a heading in square brackets, {heading}, with lines of key = value under it.",
            )
        return read(value, f"{where}, {heading}")
    if not isinstance(value, list) or not all(isinstance(table, dict) for table in value):
        raise InputError(
            f"{where}: {key} must be a list of tables.", f"Start each with {heading}, in double brackets."
        )
    return tuple(read(table, f"{where}, {key} {number}") for number, table in enumerate(value, 1))


def as_written(value: object) -> object:
    """Accept any value, for a key that something else checks."""
    return value


def switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("expected true or false, without quotes.")
    return value


def some_text(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("expected some text in quotes.")
    return value


def beside(folder: Path, written: str) -> Path:
    """Return the path that a file in `folder` names, whichever system it was written on."""
    path = Path(for_system(written.replace("\\", "/")))
    with suppress(RuntimeError):
        path = path.expanduser()
    return folder.absolute() / path


def read_toml(path: Path) -> dict[str, Any]:
    """Read a TOML file as people save it. Raises InputError."""
    return parse_toml(read_text(path), str(path))


def parse_toml(text: str, where: str) -> dict[str, Any]:
    """Parse TOML within our limits. Raises InputError, which shows the line at fault and the likely cure."""
    _check_cost(text, where)
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(found[1]) - 1] if found else text.rstrip().rpartition("\n")[2]
        cause = f"{where} is not valid TOML: {error}\n    {one_line(line)}"
        raise InputError(cause, _toml_cure(line)) from None
    except RecursionError:
        raise InputError(f"{where} nests too deeply.", "Simplify it.") from None
    _check_values(table, where, 0, "")
    return table


# A comment or a string. None needs its closing quotes, so that no character is read twice.
_TOML_TEXT = re.compile(
    r"#.*"
    r'|"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{0,5}|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}|'[^'\n]*+'?"
)


def _check_cost(text: str, where: str) -> None:
    """Refuse a text that would be costly to parse.

    tomllib takes memory by the square of a dotted key's length, and much for each table and digit.
    """
    bare = _TOML_TEXT.sub("", text)
    if sum(map(bare.count, ".,=[{")) > _MOST_TOML_ITEMS:
        raise InputError(f"{where} holds more than the limit of {_MOST_TOML_ITEMS:,} items.", "Simplify it.")
    for word in re.findall(r"[^\n,=\[\]{}]+", bare):
        if word.count(".") > _MOST_TOML_LEVELS:
            raise InputError(
                f"{where} has a key of {word.count('.') + 1:,} dotted parts, past the limit of "
                f"{_MOST_TOML_LEVELS} levels.",
                "Simplify it, or put it in quotes if it is text.",
            )
        if len(word.strip()) > _LONGEST_TOML_WORD:
            raise InputError(
                f"{where} has a key or an enormous number past the limit of {_LONGEST_TOML_WORD:,} "
                "characters.",
                "Shorten it, or put it in quotes if it is text.",
            )


_BACKSLASH_CURE = (
    "In double quotes a backslash starts an escape. Write the path with forward slashes, or in single quotes."
)


def _toml_cure(line: str) -> str:
    if "\0" in line:
        return "Save the file as UTF-8."
    if re.search(r"[^\S \t]", line.partition('"')[0]):
        return "The line has a special space, as text copied from a page may. Type its spaces again."
    if "\\" in line:
        return _BACKSLASH_CURE
    if re.search("[\u2018\u2019\u201c\u201d]", line):
        return 'Replace the curly quotes with straight ones (").'
    if line.count('"') == 1:
        return 'Close the quotes on that line. Text of several lines starts and ends with three (""").'
    return 'Write each setting once, as key = value, with text in quotes: "100ms", or ["node", "bot.js"].'


def _check_values(value: object, where: str, depth: int, key: str) -> None:
    if depth > _MOST_TOML_LEVELS:
        raise InputError(
            f"{where} nests deeper than the limit of {_MOST_TOML_LEVELS} levels.", "Simplify it."
        )
    if isinstance(value, dict):
        for name, item in value.items():
            _check_values(item, where, depth + 1, name)
    elif isinstance(value, list):
        for item in value:
            _check_values(item, where, depth + 1, key)
    elif isinstance(value, str):
        # "bots\new" is valid TOML, but no longer the path that was meant. Prose may have lines and tabs.
        slip = r"[\0\b\f]" if key in _PROSE_KEYS else r"[\0\b\f\r]|^\S*\w[\t\n]\w\S*$"
        if re.search(slip, value):
            raise InputError(f"{where}: {value[:200]!r} holds a control character.", _BACKSLASH_CURE)
