"""An assignment.toml: the one source of the rubric and the limits, for the handout and for grading."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from packaging.utils import canonicalize_name

from diam_arena.bots.builds.library_rules import LibraryRule, parse_rule
from diam_arena.bots.builtin import MASTER, is_builtin
from diam_arena.bots.starters import language_named
from diam_arena.config import Section, beside, parse_toml, read_table, read_toml
from diam_arena.course.rubric import fields
from diam_arena.course.rubric.fields import Line, Penalty, Points, Switch
from diam_arena.course.rubric.late import LatePolicy
from diam_arena.errors import InputError
from diam_arena.game.book import is_named
from diam_arena.settings import Settings, parse_duration, whole

PUBLIC_SEED = 1
_SETTINGS = ("seed", "players", "move_time", "clock", "start_time", "memory", "max_plies", "book")
_LIMITS = ("players", "move_time", "clock", "start_time", "memory")
_Openings = Annotated[int, whole(1, 1000)]


@dataclass(frozen=True)
class Rung:
    """An opponent, and the points for reaching a target score against it."""

    name: str
    bot: str | Path | None
    """A built-in name, or a private bot's path. The students' copy of the rubric has None for the path."""
    points: float
    target: float
    openings: int
    patience_ms: int
    """How long a private bot may take over a move before it is taken to hang."""

    @property
    def games(self) -> int:
        """The number of games that a student plays on this rung, which is each opening from both sides."""
        return 2 * self.openings

    @property
    def is_private(self) -> bool:
        return not isinstance(self.bot, str)


@dataclass(frozen=True, kw_only=True)
class League:
    """The league that the class plays among itself."""

    openings: _Openings = 1
    bonus: Points = 0.0
    aliases: Switch = True


@dataclass(frozen=True)
class MarkedItem:
    """What the teacher marks, such as a report."""

    name: str
    points: float
    file: Path | None
    """The CSV file of this item's marks. The students' copy of the rubric has None."""


@dataclass(frozen=True)
class Assignment:
    """What an assignment.toml says, checked and with its paths made absolute."""

    title: str
    notes: str
    languages: tuple[str, ...]
    packages: tuple[str, ...]
    late: LatePolicy
    check_points: float
    no_forfeit_points: float
    rungs: tuple[Rung, ...]
    marked: tuple[MarkedItem, ...]
    league: League | None
    table: Mapping[str, Any]
    """The file as written, with the defaults filled in and the book's path made absolute."""
    has_seed: bool = False
    """Whether the file names a seed."""
    libraries: LibraryRule | None = None
    """The libraries that a build may have. None allows any."""

    @property
    def maximum(self) -> float:
        """The most points that can be earned, without any bonus."""
        others = sum(rung.points for rung in self.rungs) + sum(item.points for item in self.marked)
        return round(self.check_points + self.no_forfeit_points + others, 2)

    @property
    def most_points(self) -> float:
        """The most points that can be earned, with the league's bonus."""
        return round(self.maximum + (self.league.bonus if self.league else 0), 2)

    def settings(self, **others: object) -> Settings:
        """Return how its games are played. `others` are further settings, as written."""
        own = {name: self.table[name] for name in _SETTINGS if name in self.table}
        return Settings.parse(own | {"fresh_process": True} | others)

    def check_flags(self) -> dict[str, Any]:
        """Return the settings of `check`, as written, under which it does what grading does."""
        limits = {name: self.table[name] for name in _LIMITS if name in self.table}
        return limits | {"fresh_process": True}

    @property
    def has_own_book(self) -> bool:
        return not is_named(self.table.get("book", "standard"))

    def for_students(self) -> dict[str, Any]:
        """Return the table without the seed, the teacher's own book, and the paths of bots and marks."""
        table = {key: value for key, value in self.table.items() if key not in ("seed", "notes")}
        if self.has_own_book:
            del table["book"]
        table["rung"] = [
            {"name": rung.name} | {key: value for key, value in written.items() if key != "bot"}
            if rung.is_private
            else written
            for rung, written in zip(self.rungs, table["rung"], strict=True)
        ]
        if self.marked:
            table["item"] = [{"name": item.name, "points": item.points} for item in self.marked]
        return table


def default_text() -> str:
    return (files("diam_arena.course") / "templates" / "assignment.toml").read_text("utf-8")


def read_assignment(path: Path | None) -> Assignment:
    """Read the file, or the assignment.toml in that folder. None gives the default. Raises InputError."""
    if path is None:
        return assignment_from({}, "the default assignment")
    path = path / "assignment.toml" if path.is_dir() else path
    return assignment_from(read_toml(path), str(path), path.parent)


def assignment_from(written: Mapping[str, Any], where: str, folder: Path = Path()) -> Assignment:
    """Make an assignment from its table. Its paths start at `folder`. None is opened. Raises InputError."""
    defaults, table = parse_toml(default_text(), "the default assignment"), dict(written)
    if "clock" in table:
        del defaults["move_time"]
    if isinstance(table.get("points"), dict):
        table["points"] = defaults["points"] | table["points"]
    return replace(_parse(defaults | table, where, folder), has_seed="seed" in table)


def _parse(table: dict[str, Any], where: str, folder: Path) -> Assignment:
    file = read_table(_File, table, where, others=_SETTINGS)
    Settings.parse({name: table[name] for name in _SETTINGS if name in table}, where)
    if "book" in table and not is_named(table["book"]):
        table["book"] = str(beside(folder, table["book"]))
    late, rungs = file.late or _Late(), tuple(rung.located(folder) for rung in file.rung)
    for kind, names in ("rungs", [each.name for each in rungs]), ("items", [each.name for each in file.item]):
        if twice := [name for name, times in Counter(names).items() if times > 1]:
            raise InputError(f"{where}: two {kind} are called {twice[0]}.", 'Give one another: name = "...".')
    zone = file.time_zone or (file.deadline.tzinfo if file.deadline else None)
    deadline = file.deadline and file.deadline.replace(tzinfo=file.deadline.tzinfo or zone)
    return Assignment(
        title=file.title,
        notes=file.notes.strip(),
        languages=file.languages,
        packages=file.packages,
        late=LatePolicy(deadline, file.late_penalty, late.grace, late.per_day, late.cap, zone),
        check_points=file.points.check,
        no_forfeit_points=file.points.no_forfeits,
        rungs=rungs,
        marked=tuple(
            MarkedItem(item.name, item.points, beside(folder, item.file) if item.file else None)
            for item in file.item
        ),
        league=file.league,
        table=table,
        libraries=file.libraries,
    )


def _patience(value: object) -> int:
    if not (milliseconds := parse_duration(value)):
        raise ValueError('a rung that hangs would stall the grading. Give a time, like "5min".')
    return milliseconds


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
    packages = tuple(sorted({*map(canonicalize_name, fields.names(value))}))
    if any(name.startswith("diam-") for name in packages):
        raise ValueError("a graded bot always has the SDK, and never the rest of the arena. Take that out.")
    return packages


@dataclass(frozen=True, kw_only=True)
class _Rung:
    bot: Annotated[str | None, fields.path_text] = None
    name: Annotated[str | None, fields.line] = None
    points: Points
    target: Annotated[float, _target]
    openings: _Openings = 10
    patience: Annotated[int, _patience] = 60_000

    def __post_init__(self) -> None:
        if not (self.bot or self.name):
            raise InputError("it has no bot.", "Add a line bot = ...")
        if self.bot == MASTER:
            raise InputError(
                f"{MASTER} thinks for as long as its clock allows, and a rung must search to a fixed depth.",
                "Give it one, like master:10.",
            )

    def located(self, folder: Path) -> Rung:
        bot: str | Path | None = self.bot and fields.line(self.bot)
        if self.bot and not is_builtin(str(bot)):
            bot = beside(folder, self.bot)
        name = self.name or fields.line(Path(bot or "rung").stem.strip() or "rung")
        return Rung(name, bot, self.points, self.target, self.openings, self.patience)


@dataclass(frozen=True, kw_only=True)
class _Item:
    name: Line
    points: Points
    file: Annotated[str | None, fields.path_text] = None


@dataclass(frozen=True, kw_only=True)
class _Points:
    check: Points
    no_forfeits: Points


@dataclass(frozen=True, kw_only=True)
class _Late:
    grace: Annotated[timedelta, fields.duration] = timedelta()
    per_day: Annotated[Penalty, fields.penalty] = field(default_factory=Penalty)
    cap: Annotated[Penalty | None, fields.penalty] = None

    def __post_init__(self) -> None:
        if self.cap is not None and not self.per_day:
            raise InputError("it has a cap but no per_day.", 'Add a line like per_day = "10%".')


@dataclass(frozen=True, kw_only=True)
class _File:
    title: Line
    notes: Annotated[str, fields.text]
    languages: Annotated[tuple[str, ...], _languages]
    packages: Annotated[tuple[str, ...], _packages]
    libraries: Annotated[LibraryRule | None, parse_rule] = None
    deadline: Annotated[datetime | None, fields.moment] = None
    time_zone: Annotated[ZoneInfo | None, fields.time_zone] = None
    late_penalty: Annotated[Penalty, fields.penalty]
    late: Annotated[_Late | None, Section(_Late)] = None
    points: Annotated[_Points, Section(_Points)]
    rung: Annotated[tuple[_Rung, ...], Section(_Rung, repeated=True)]
    item: Annotated[tuple[_Item, ...], Section(_Item, repeated=True)] = ()
    league: Annotated[League | None, Section(League)] = None

    def __post_init__(self) -> None:
        if not self.rung:
            raise InputError("it has no rung.", "Add a [[rung]], with its bot, points and target.")
        if self.late_penalty and self.late and self.late.per_day:
            raise InputError("it has both a late_penalty and a per_day in [late].", "Keep one of them.")
