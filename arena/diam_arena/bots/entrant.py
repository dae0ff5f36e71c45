"""An entrant as a user gives it: a bot, and any name, arguments, environment and limits of its own."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path

from diam_arena.bots.builtin import is_builtin
from diam_arena.bots.revisions import is_revision
from diam_arena.bots.source import ATTACH_PREFIX, ATTACHED, Source
from diam_arena.errors import InputError
from diam_arena.settings import Settings
from diam_arena.text import for_system, one_line

OWN_LIMITS = ("move_time", "clock", "memory")
_LONGEST_NAME = 100
_MOST_WORDS = 200
_MOST_CHARACTERS = 30_000
_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_NOT_IN_A_NAME = re.compile(r"[=/\\]")
_EXAMPLE = '"deep=mybot.py --depth 6"'


@dataclass(frozen=True)
class Entrant:
    """A bot with settings of its own. Raises InputError if one of them is bad.

    `bot` is a built-in name, a path or a commit. `args` are added to its command, and `env` to its
    environment. The limits are written as in a league file, like "100ms". One that is left out
    is the league's.
    """

    bot: str | os.PathLike[str]
    _: KW_ONLY
    name: str | None = None
    args: Sequence[str | int | float] = ()
    env: Mapping[str, str | int | float] = field(default_factory=dict)
    move_time: str | None = None
    clock: str | None = None
    memory: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.bot, str | os.PathLike) or not os.fspath(self.bot):
            raise InputError(
                f'bot is {one_line(repr(self.bot))}, but must be a name or a path, like "mybot.py".'
            )
        where = f"The entrant {one_line(str(self.name or self.bot))}"
        if problem := self._problem():
            raise InputError(f"{where}: {problem}.")
        Settings.parse(self._limits(), where)

    def _problem(self) -> str | None:
        name, args, env = self.name, self.args, self.env
        if name is not None and not (isinstance(name, str) and 0 < len(name.strip()) <= _LONGEST_NAME):
            return f"its name must be a text of up to {_LONGEST_NAME} characters"
        if not isinstance(args, list | tuple) or not all(map(_is_word, args)):
            return 'args must be a list of words, like ["--depth", "6"]'
        if not isinstance(env, Mapping) or not all(map(_is_word, env.values())):
            return 'env must give each variable a text or a number, like { DEPTH = "6" }'
        for variable in env:
            if not isinstance(variable, str) or not _VARIABLE.fullmatch(variable):
                return f'"{one_line(str(variable))}" is no name for a variable. Use letters, digits and _'
            if variable.upper().startswith("DIAM_"):
                return f"variables that start with DIAM_ are the arena's. Rename {variable}"
        words = [*map(str, args), *env, *map(str, env.values())]
        if len(words) > _MOST_WORDS or sum(map(len, words)) > _MOST_CHARACTERS:
            return (
                f"args and env pass the limit of {_MOST_WORDS} words or {_MOST_CHARACTERS:,} characters. "
                "Put the data in a file of the bot"
            )
        return None

    def _limits(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in OWN_LIMITS if getattr(self, name) is not None}


def _is_word(value: object) -> bool:
    return isinstance(value, str | int | float) and not isinstance(value, bool) and "\0" not in str(value)


def parse_entrant(text: str, folder: Path = Path()) -> Entrant:
    """Read an entrant that is written `[NAME=] [SETTING=VALUE...] BOT [ARGUMENT...]`.

    Paths start at `folder`. Raises InputError.

    A built-in name, an attached bot or a path that exists is taken as it stands, whatever is in it.
    """

    def is_bot(word: str) -> bool:
        is_name = (is_builtin(word) and " " not in word) or word.startswith(ATTACH_PREFIX)
        return (
            is_name
            or os.path.lexists(folder / os.path.expanduser(for_system(word)))
            or is_revision(word, folder)
        )

    if not text or is_bot(text):
        return Entrant(text)
    named = re.fullmatch(r"([^=/\\]+)=(.*)", text, re.DOTALL)
    name, rest = (named[1], named[2].strip()) if named else (None, text)
    if rest and is_bot(rest):
        return Entrant(rest, name=name)
    words, settings = _words(rest, text), {}
    while name and words and (found := re.fullmatch(rf"({_VARIABLE.pattern})=(.*)", words[0], re.DOTALL)):
        settings[found[1]] = found[2]
        del words[0]
    if not words:
        raise InputError(f'"{one_line(text)}" names no bot.', f"Write it like {_EXAMPLE}.")
    if not (settings or is_bot(words[0]) or any(word.startswith("-") for word in words[1:2])):
        # More likely a mistyped path with a space in it, which the error should show whole.
        return Entrant(rest, name=name)
    move_time, clock, memory = (settings.pop(limit, None) for limit in OWN_LIMITS)
    return Entrant(
        words[0], name=name, args=words[1:], env=settings, move_time=move_time, clock=clock, memory=memory
    )


def _words(rest: str, text: str) -> list[str]:
    reader = shlex.shlex(rest[: 2 * _MOST_CHARACTERS], posix=True)
    # A backslash is part of a Windows path.
    reader.whitespace_split, reader.escape, reader.commenters = True, "", ""
    try:
        return list(reader)
    except ValueError:
        # The quote may be an apostrophe in a path.
        if rest == text:
            return [text]
        raise InputError(f'"{one_line(text)}" has a quote that is not closed.', "Close it.") from None


def typed(bot: str, name: str, args: Sequence[str], env: Mapping[str, str]) -> str:
    """Write an entrant in the form that `parse_entrant` reads."""
    words = shlex.join([*(f"{key}={value}" for key, value in env.items()), bot, *args])
    return f"{_NOT_IN_A_NAME.sub('_', name)}={words}" if args or env else bot


def entered(source: Source, entrant: Entrant) -> Source:
    """Return `source`, which is the entrant's bot, with the entrant's own settings. Raises InputError."""
    if source.recipe.transport == ATTACHED and (entrant.args or entrant.env or entrant.name):
        raise InputError(
            f"{source.name} is attached, so the arena does not start it.",
            "Write attach:NAME, and give it any arguments and variables where you start it.",
        )
    return replace(
        source,
        name=one_line(entrant.name) if entrant.name else source.name,
        args=(*source.args, *(for_system(str(word)) for word in entrant.args)),
        env=tuple(sorted((name, for_system(str(value))) for name, value in entrant.env.items())),
        own_limits=tuple((dict(source.own_limits) | entrant._limits()).items()),
    )
