"""An assignment.toml: the one source of the rubric and the limits, for the handout and for grading."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from diam_arena.book import is_named
from diam_arena.bots.builtin import MASTER, is_builtin
from diam_arena.bots.starters import language_named
from diam_arena.course.rubric import fields
from diam_arena.course.rubric.fields import Fields, Penalty
from diam_arena.errors import InputError
from diam_arena.files import parse_toml, read_toml
from diam_arena.settings import Settings, whole

PUBLIC_SEED = 1
_SETTINGS = ("seed", "players", "move_time", "clock", "start_time", "memory", "max_plies", "book")
_KEYS = ("title", "notes", "languages", *_SETTINGS, "packages", "late_penalty", "points", "rung", "league")
_OPENINGS = whole(1, 1000)


@dataclass(frozen=True)
class Rung:
    name: str
    bot: str | Path | None
    """A built-in name, or a private bot's path. The students' copy of the rubric has None for the path."""
    points: float
    target: float
    openings: int

    @property
    def is_private(self) -> bool:
        return not isinstance(self.bot, str)


@dataclass(frozen=True)
class League:
    openings: int
    bonus: float
    aliases: bool


@dataclass(frozen=True)
class Assignment:
    title: str
    notes: str
    languages: tuple[str, ...]
    packages: tuple[str, ...]
    late_penalty: Penalty
    check_points: float
    no_forfeit_points: float
    rungs: tuple[Rung, ...]
    league: League | None
    table: Mapping[str, Any]
    """The file as written, with the defaults filled in and the book's path made absolute."""

    @property
    def maximum(self) -> float:
        """Without any bonus."""
        return round(self.check_points + self.no_forfeit_points + sum(rung.points for rung in self.rungs), 2)

    def settings(self, **others: object) -> Settings:
        """How its games are played. `others` are further settings, as written."""
        own = {name: self.table[name] for name in _SETTINGS if name in self.table}
        return Settings.parse(own | {"fresh_process": True} | others)

    def for_students(self) -> dict[str, Any]:
        """The table without the seed, the teacher's own book and the paths of private bots."""
        table = {key: value for key, value in self.table.items() if key not in ("seed", "notes")}
        if not is_named(table.get("book", "standard")):
            del table["book"]
        table["rung"] = [
            {"name": rung.name} | {key: value for key, value in written.items() if key != "bot"}
            if rung.is_private
            else written
            for rung, written in zip(self.rungs, table["rung"], strict=True)
        ]
        return table


def default_text() -> str:
    return (files("diam_arena.course") / "templates" / "assignment.toml").read_text("utf-8")


def read_assignment(path: Path | None) -> Assignment:
    """The file, or the assignment.toml in that folder; with None, the default. Raises InputError."""
    defaults = parse_toml(default_text(), "the default assignment")
    if path is None:
        return _parse(defaults, "the default assignment", Path())
    path = path / "assignment.toml" if path.is_dir() else path
    table = read_toml(path)
    if "clock" in table:
        del defaults["move_time"]
    if isinstance(table.get("points"), dict):
        table["points"] = defaults["points"] | table["points"]
    return _parse(defaults | table, str(path), path.parent)


def _parse(table: dict[str, Any], where: str, folder: Path) -> Assignment:
    top = Fields(table, _KEYS, where)
    Settings.parse({name: table[name] for name in _SETTINGS if name in table}, where)
    if "book" in table and not is_named(table["book"]):
        table["book"] = str(_beside(folder, table["book"]))
    points = Fields(table["points"], ("check", "no_forfeits"), f"{where}, [points]")
    rungs = [
        _rung(each, folder) for each in top.each("rung", ("bot", "name", "points", "target", "openings"))
    ]
    if not rungs:
        raise InputError(f"{where} has no rung. Add a [[rung]], with its bot, points and target.")
    for at, rung in enumerate(rungs):
        if rung.name in (other.name for other in rungs[:at]):
            raise InputError(f'{where}: two rungs are called {rung.name}. Give one another: name = "...".')
    return Assignment(
        title=top.need("title", fields.line),
        notes=top.need("notes", fields.text).strip(),
        languages=top.need("languages", _languages),
        packages=top.need("packages", _packages),
        late_penalty=top.need("late_penalty", fields.penalty),
        check_points=points.need("check", fields.points),
        no_forfeit_points=points.need("no_forfeits", fields.points),
        rungs=tuple(rungs),
        league=_league(table["league"], f"{where}, [league]") if "league" in table else None,
        table=table,
    )


def _beside(folder: Path, written: str) -> Path:
    return folder.absolute() / Path(written.replace("\\", "/")).expanduser()


def _rung(rung: Fields, folder: Path) -> Rung:
    bot: str | Path | None = None
    if "bot" in rung.table or "name" not in rung.table:
        bot = rung.need("bot", fields.line)
        if not is_builtin(bot):
            bot = _beside(folder, rung.table["bot"] if isinstance(rung.table["bot"], str) else bot)
        elif bot == MASTER:
            raise InputError(
                f"{rung.where}: {bot} thinks for as long as its clock allows, and a rung must search to a "
                "fixed depth. Give it one, like master:10."
            )
    return Rung(
        name=rung.get("name", fields.line, fields.line(Path(bot or "rung").stem or "rung")),
        bot=bot,
        points=rung.need("points", fields.points),
        target=rung.need("target", _target),
        openings=rung.get("openings", _OPENINGS, 10),
    )


def _league(table: object, where: str) -> League:
    league = Fields(table, ("openings", "bonus", "aliases"), where)
    return League(
        league.get("openings", _OPENINGS, 1),
        league.get("bonus", fields.points, 0.0),
        league.get("aliases", fields.switch, True),
    )


def _target(value: object) -> float:
    if not (target := fields.share(value)):
        raise ValueError('every bot reaches that. Write a score above 0%, like "75%".')
    return target


def _languages(value: object) -> tuple[str, ...]:
    try:
        languages = tuple(dict.fromkeys(map(language_named, fields.names(value))))
    except InputError as error:
        raise ValueError(str(error)) from None
    if not languages:
        raise ValueError('expected at least one, like ["python"].')
    return languages


def _packages(value: object) -> tuple[str, ...]:
    packages = tuple(sorted({re.sub(r"[_.-]+", "-", name).lower() for name in fields.names(value)}))
    if any(name.startswith("diam-") for name in packages):
        raise ValueError("a graded bot always has the SDK, and never the rest of the arena. Take that out.")
    return packages
