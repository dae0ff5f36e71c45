"""The one model of a league's settings. It yields the flags, the TOML keys and each entrant's limits.

It uses the standard library alone, because `--help` and every worker load it.
"""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from diam_arena.config import Parser, parsed, read_values, some_text, switch
from diam_arena.text import one_line, suggest
from diam_protocol._for_arena import DEFAULT_MAX_PLIES, MOST_PLIES

_AMOUNT = re.compile(r"(\d{1,12}(?:[.,]\d{1,9})?|^[.,]\d{1,9}) ?([a-z]+)(?:, ?| and | |)", re.ASCII)
_DAY_MS = 86_400_000
_MS = {
    spelling + plural: size
    for spellings, size in (
        ("ms msec millisecond", 1),
        ("s sec second", 1000),
        ("min minute", 60_000),
        ("h hr hour", 3_600_000),
        ("d day", _DAY_MS),
        ("week", 7 * _DAY_MS),
    )
    for spelling in spellings.split()
    for plural in ("", "s")
}
_BYTES = {f"{size}{end}": 1 << 10 * n for n, size in enumerate("kmg", 1) for end in ("b", "ib", "")}


@dataclass(frozen=True, slots=True)
class Limits:
    """What one entrant is allowed. None means no limit.

    A game's id leaves out each limit that has the default given here. So these defaults never change,
    and a new limit's default is how games were played before it.
    """

    move_ms: int | None = 1000
    clock_ms: int | None = None
    increment_ms: int = 0
    start_ms: int | None = 10_000
    memory_bytes: int | None = 512 << 20
    fresh_process: bool = False
    packages: str | None = None
    """What Python bots may import besides their own files: "sdk", or further packages with commas between."""

    def fingerprint(self) -> str:
        """Spell the limits as a game's id takes them in."""
        values = ((item.name, getattr(self, item.name), item.default) for item in fields(self))
        return ",".join(f"{name}={value}" for name, value, default in values if value != default)


def _measure(value: object, units: Mapping[str, int], expected: str, example: str) -> float:
    """Add up amounts like `1.5s` or `1 day 2h`. This is the one grammar of durations and sizes."""
    text = " ".join(str(value).lower().split())
    if text == "0":
        return 0
    amounts = _AMOUNT.findall(text) if re.fullmatch(f"(?:{_AMOUNT.pattern}){{1,5}}", text, re.ASCII) else []
    if not amounts or any(unit not in units for _, unit in amounts):
        if re.fullmatch(r"[\d.,]+", text):
            raise ValueError(f"a bare number has no unit. Write it like {example}, for {expected}.")
        raise ValueError(f"expected {expected} as a number and a unit, like {example}.")
    if any(re.fullmatch(r"[1-9]\d{0,2},\d{3}", number) for number, _ in amounts):
        raise ValueError("the comma could mark thousands or decimals. Leave it out, or use a point.")
    return sum(float(number.replace(",", ".")) * units[unit] for number, unit in amounts)


def milliseconds(value: object) -> float:
    """Read a length of time, with no limit on it."""
    return _measure(value, _MS, "a length of time", "100ms, 2min or 3 days")


def _is_none(value: object) -> bool:
    return str(value).strip().lower() in ("none", "off")


def parse_duration(value: object, least: int = 1) -> int | None:
    """Read a time limit in milliseconds, or None for `none`."""
    if _is_none(value):
        return None
    if not least <= (length := milliseconds(value)) <= _DAY_MS:
        raise ValueError(f"expected a time from {least}ms to 24h, or none for no limit.")
    return round(length)


def parse_size(value: object) -> int | None:
    """Read a size limit in bytes, or None for `none`."""
    if _is_none(value):
        return None
    size = _measure(value, _BYTES, "a size", "512MB or 2GB")
    if size < 1 << 20:
        raise ValueError("expected 1MB or more, or none for no limit.")
    return round(size)


def parse_clock(value: object) -> tuple[int, int] | None:
    base, plus, increment = str(value).partition("+")
    try:
        base_ms = parse_duration(base)
        increment_ms = parse_duration(increment, least=0) if plus else 0
    except ValueError as error:
        raise ValueError(f"{error} A clock is a time and an increment, like 10s+0.1s.") from None
    return None if base_ms is None else (base_ms, increment_ms or 0)


def parse_anchor(value: object) -> tuple[str, float]:
    name, _, rating = str(value).rpartition("=")
    try:
        number = float(rating.replace(",", "."))
    except ValueError:
        number = math.nan
    if not name.strip() or not abs(number) < 1e6:
        raise ValueError("expected a bot's name and its rating, like random=0.")
    return one_line(name), number


def parse_packages(value: object) -> tuple[str, ...] | None:
    """Read pip's names into their plain spelling, sorted so that a list has one meaning. None allows any."""
    words = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(word, str) for word in words) or value == "":
        raise ValueError("expected sdk, or pip's names for packages, like numpy,scipy.")
    spelt = " ".join(map(str, words)).replace(",", " ").lower()
    names = set(re.sub(r"[_.-]+", "-", spelt).split())
    if names == {"any"}:
        return None
    if names & {"any", "none"} or not all(re.fullmatch(r"[a-z\d][a-z\d-]{0,99}", name) for name in names):
        raise ValueError("expected sdk, any, or pip's names for packages with no versions, like numpy,scipy.")
    if any(name.startswith("diam-") for name in names):
        raise ValueError("the arena itself cannot be listed, and its SDK is always allowed. Leave it out.")
    return tuple(sorted(names - {"sdk"}))


def whole(least: int, most: int) -> Callable[[object], int]:
    def parse(value: object) -> int:
        text = str(value).strip()
        if not re.fullmatch(r"\d{1,18}", text, re.ASCII) or not least <= int(text) <= most:
            raise ValueError(f"expected a whole number from {least} to {most}.")
        return int(text)

    return parse


def one_of(*choices: str) -> Callable[[object], str]:
    def parse(value: object) -> str:
        word = str(value).strip().lower()
        if word not in choices:
            raise ValueError(f"not a known choice. {suggest(word, choices)}")
        return word

    return parse


def several_texts(value: object) -> tuple[str, ...]:
    """Read one text or a list. The flag of such a setting can be repeated."""
    return tuple(map(some_text, value if isinstance(value, list | tuple) and value else [value]))


def _title(value: object) -> str:
    return one_line(some_text(value))


def _path(value: object) -> Path:
    try:
        return Path(some_text(value)).expanduser()
    except RuntimeError:
        raise ValueError("that home folder is not known. Write the path in full.") from None


def _write(value: Any, parse: Parser) -> object:
    """Return a written form that `parse` reads as `value`."""
    if value is None:
        return "none"
    if parse is parse_duration:
        return f"{value // 1000}s" if value % 1000 == 0 else f"{value}ms"
    if parse is parse_size:
        return f"{value >> 20}MB" if value % (1 << 20) == 0 else f"{round(value / 1024, 4):.15g}KB"
    if parse is parse_clock:
        return "+".join(str(_write(part, parse_duration)) for part in value)
    if parse is parse_anchor:
        return f"{value[0]}={value[1]!r}"
    if isinstance(value, tuple):
        return list(value)
    return value if isinstance(value, bool) else str(value)


def _plain(value: object) -> object:
    if isinstance(value, list | tuple):
        return [*map(_plain, value)]
    return value if type(value) in (str, int, bool) else str(value)


class Option(NamedTuple):
    """How a setting is written. One without a metavar is a switch."""

    metavar: str
    parse: Parser
    help: str
    default: str | None


def _setting(default: str | None, metavar: str, parse: Parser, help: str) -> Any:
    value = None if default is None else parse(default)
    return field(default=value, metadata={"option": Option(metavar, parse, help, default)})


def _flag(help: str) -> Any:
    return field(default=False, metadata={"option": Option("", switch, help, None)})


@dataclass(frozen=True)
class Settings:
    """How a league is played. Times are in milliseconds and sizes in bytes."""

    players: int = _setting("2", "2|3|4", whole(2, 4), "Seats in each game.")
    partners: str = _setting(
        "same",
        "same|mixed",
        one_of("same", "mixed"),
        "Whether one entrant fills its side, or entrants pair up.",
    )
    format: str = _setting(
        "round-robin",
        "round-robin|swiss|knockout|ladder",
        one_of("round-robin", "swiss", "knockout", "ladder"),
        "Who plays whom.",
    )
    rounds: int | None = _setting(None, "N", whole(1, 100), "Of a Swiss. By default, enough for one winner.")
    games: int | None = _setting(None, "N", whole(1, 10_000_000), "A ladder's budget.")
    tie_breaks: int = _setting("3", "N", whole(0, 100), "Further openings for a level knockout meeting.")
    seeding: Path | None = _setting(None, "DIR", _path, "Order the entrants by this earlier table.")  # noqa: RUF009
    top: int | None = _setting(None, "N", whole(2, 1000), "Keep the best N of --seeding.")
    openings: int = _setting("5", "N", whole(1, 100_000), "Openings per pairing, each from both sides.")
    book: str = _setting("standard", "NAME|FILE|none", some_text, "Where the openings come from.")
    seed: int = _setting(
        "1", "N", whole(0, 10**18 - 1), "Chooses the openings and the bots' seeds. A contest makes its own."
    )
    max_plies: int = _setting(
        str(DEFAULT_MAX_PLIES), "N", whole(1, MOST_PLIES), "A game is drawn at this length."
    )
    move_time: int | None = _setting(
        "1s", "TIME", parse_duration, "Limit per move, or none. With only --clock given there is none."
    )
    clock: tuple[int, int] | None = _setting(None, "TIME+TIME", parse_clock, "Game clock, like 10s+0.1s.")
    start_time: int | None = _setting("10s", "TIME", parse_duration, "Allowance for a bot's start-up.")
    memory: int | None = _setting("512MB", "SIZE", parse_size, "Resident memory of a bot and its children.")
    fresh_process: bool = _flag("Start a new process for every game.")
    packages: tuple[str, ...] | None = _setting(
        None,
        "sdk|LIST|any",
        parse_packages,
        "Python bots import only their own files, the SDK and these. In a contest, any adds the arena.",
    )
    jobs: int | None = _setting(None, "N", whole(1, 256), "Games at once. By default, one for each core.")
    contest: bool = _flag("Use a contest's guards, as for a bot that you did not write.")
    sandbox: str = _setting(
        "auto",
        "auto|on|off",
        one_of("auto", "on", "off"),
        "Run bots in bubblewrap. A contest needs it.",
    )
    build_time: int | None = _setting("10min", "TIME", parse_duration, "Limit for each bot's build.")
    offline: bool = _flag("Give builds no network.")
    build_network: bool = _flag("Let builds use the network in a contest, or with your proxy's password.")
    skip_unbuildable: bool = _flag("Go on without entrants whose repository, files or toolchain are missing.")
    keep_attached: bool = _flag("Count an attached bot's earlier games, because its code has not changed.")
    cluster: str | None = _setting(None, "ADDRESS", some_text, "Play on the workers of this Dask scheduler.")
    gauntlet: tuple[str, ...] | None = _setting(
        None, "BOT", several_texts, "Play only this bot's games against the others. It can be repeated."
    )
    anchor: tuple[str, float] | None = _setting(None, "NAME=RATING", parse_anchor, "Fix one bot's rating.")
    title: str | None = _setting(None, "TEXT", _title, "Of the tables and pages.")
    trace: bool = _flag("Write every message to logs/ as JSON.")
    out: Path = _setting("results/latest", "DIR", _path, "The results folder.")  # noqa: RUF009
    given: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """The values as they were written."""

    AFFECTING_PLAY: ClassVar = (
        *("players", "book", "seed", "max_plies"),
        *("move_time", "clock", "start_time", "memory", "fresh_process", "packages"),
    )

    @classmethod
    def parse(cls, given: Mapping[str, Any], where: str | None = None) -> "Settings":
        """Make settings from written values: those of the file `where`, else flags. Raises InputError."""
        if where or not given.keys() <= PARSERS.keys():
            values = read_values(given, PARSERS, where or "settings")
        else:
            values = {name: parsed(flag_of(name), value, PARSERS[name]) for name, value in given.items()}
        if values.get("clock") and "move_time" not in values:
            values["move_time"] = None
        if values.get("contest") and values.get("sandbox") != "off":
            values["sandbox"] = "on"
        # A value from Python may be of any type that reads as text, and a run is stored as JSON.
        return cls(**values, given={name: _plain(value) for name, value in given.items()})

    def for_contest(self) -> "Settings":
        """Return these settings for a run that has other people's code.

        Such a run needs the sandbox, hides the arena from bots, and gives builds no network, unless
        each was waived in writing.
        """
        sandbox = "off" if self.sandbox == "off" else "on"
        return replace(self, contest=True, sandbox=sandbox, given={**self.given, "contest": True})

    @property
    def hides_arena(self) -> bool:
        """Whether bots and builds are kept from the arena, its solver and its built-in bots."""
        return self.packages is not None or (self.contest and "packages" not in self.given)

    def written(self) -> dict[str, Any]:
        """Return every setting that has a value, as a user would write it. `parse` reads it back."""
        written = {}
        for name, option in OPTIONS.items():
            value = getattr(self, name)
            forms = [self.given[name]] if name in self.given else []
            forms += [option.default] if option.default else []
            if fitting := [form for form in forms if option.parse(form) == value]:
                written[name] = fitting[0]
            elif option.default or value not in (None, False):
                written[name] = _write(value, option.parse)
        return written

    def limits(self, own: Iterable[tuple[str, str]] = ()) -> Limits:
        """Return an entrant's limits. `own` are the settings, as written, in which it differs."""
        if differing := dict(own):
            written = self.written()
            # As for a league, a clock replaces a limit per move that nobody asked for.
            if "move_time" not in self.given and self.move_time == Settings.move_time:
                del written["move_time"]
            return Settings.parse(written | differing).limits()
        clock_ms, increment_ms = self.clock or (None, 0)
        packages = None if self.packages is None else ",".join(self.packages) or "sdk"
        return Limits(
            self.move_time, clock_ms, increment_ms, self.start_time, self.memory, self.fresh_process, packages
        )


OPTIONS: dict[str, Option] = {
    item.name: item.metadata["option"] for item in fields(Settings) if item.metadata
}
PARSERS = {name: option.parse for name, option in OPTIONS.items()}


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")
