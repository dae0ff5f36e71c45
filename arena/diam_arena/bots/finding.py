"""Turns BOT arguments into Sources, with a name each."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from diam_arena.bots.builtin import BUILTIN, builtin_source, is_builtin
from diam_arena.bots.contents import MOST_BYTES, Shown, digest_of, list_files, without_compiled
from diam_arena.bots.entrant import Entrant, entered, parse_entrant
from diam_arena.bots.manifest import REQUIREMENTS_FILE, read_manifest, wants_requirements
from diam_arena.bots.revisions import read_revision, revision_source
from diam_arena.bots.source import ATTACH_PREFIX, PYTHON, Recipe, Source, attached_source
from diam_arena.errors import InputError, MachineError
from diam_arena.text import one_line

MOST_ENTRANTS = 1000
_KINDS = "a built-in name, a .py file, or a folder with a bot.py or a bot.toml"


def find_source(bot: str | Path, shown: Shown | None = None) -> Source:
    """Return the bot for a built-in name, a path or a commit. A Path is only ever a path. Raises InputError.

    `shown` is for a copy that the arena made, whose place would mean nothing to the bot's author. It says
    what errors call each path. A copy that cannot be read is not the author's fault, and is a MachineError.
    """
    if isinstance(bot, str) and is_builtin(bot):
        return builtin_source(bot)
    path, show = Path(os.path.abspath(os.path.expanduser(bot))), shown or str
    try:
        if path.is_dir():
            return _from_folder(path, show)
        if path.is_file():
            return _from_folder(path.parent, show) if path.name == "bot.toml" else _from_file(path, show)
    except OSError as error:
        kind = MachineError if shown else InputError
        raise kind(f"Cannot read {error.filename}: {error.strerror}.", "Check the path.") from None
    if isinstance(bot, str) and (revision := read_revision(bot)):
        return revision_source(revision, find_source)
    nearby = [other.name for pattern in ("*.py", "*/") for other in islice(path.parent.glob(pattern), 2000)]
    if same := [name for name in nearby if one_line(name) == one_line(path.name) and name != path.name]:
        return find_source(path.with_name(same[0]), shown)
    if shown:
        raise InputError(f"{shown(path)} is missing.", "Hand the work in again.")
    is_path = path.suffix or len(Path(bot).parts) > 1
    close = get_close_matches(path.name[:100], nearby if is_path else [*BUILTIN, *nearby], n=1)
    hint = f'Did you mean "{close[0]}"?' if close else f"The built-in bots are {', '.join(BUILTIN)}."
    where = f": there is nothing at {path}" if is_path else ""
    raise InputError(f'Unknown bot "{bot}"{where}. A bot is {_KINDS}.', hint)


def shown_within(folder: Path, name: str) -> Shown:
    """Make a `shown` for `find_source`, which calls `folder` by `name` and its files by their paths in it."""

    def shown(path: Path) -> str:
        inside = os.path.relpath(path, folder)
        return name if inside == os.curdir else inside

    return shown


def _from_file(path: Path, shown: Shown) -> Source:
    if path.suffix.lower() != ".py":
        cure = "Start one with: diam-arena new mybot"
        if path.with_name("bot.toml").exists():
            cure = f"Give its folder, {shown(path.parent)}"
        raise InputError(f"{shown(path)} is not a bot. A bot is {_KINDS}.", cure)
    real = path.resolve()
    if real.stat().st_size > MOST_BYTES:
        raise InputError(
            f"{shown(path)} is past the limit for a bot, {MOST_BYTES >> 30} GB.", "Is it the right file?"
        )
    # -P keeps the file's folder off the import path, so that a bot called random.py can import random.
    recipe = Recipe(run=(PYTHON, "-P", "--", real.name))
    neighbours = tuple(other.name.removesuffix(".py") for other in islice(real.parent.iterdir(), 2000))
    digest = digest_of(real.parent, [real.name], recipe)
    return Source(one_line(path.stem), path, real.parent, (real.name,), recipe, digest, neighbours)


def _from_folder(folder: Path, shown: Shown) -> Source:
    name = None
    if (folder / "bot.toml").is_file():
        name, recipe = read_manifest(folder / "bot.toml", shown)
    elif (folder / "bot.py").is_file():
        recipe = Recipe(run=(PYTHON, "bot.py"))
    elif near := [name for name in os.listdir(folder) if name.lower() in ("bot.py", "bot.toml")]:
        raise InputError(
            f"{shown(folder)} holds {near[0]}, whose letter case matters.", f"Rename it to {near[0].lower()}."
        )
    else:
        raise InputError(
            f"{shown(folder)} holds neither a bot.py nor a bot.toml.", "Add one, or name the bot's .py file."
        )
    files = list_files(folder, built=bool(recipe.build), shown=shown)
    if recipe.build:
        files = without_compiled(folder, files, recipe)
    if REQUIREMENTS_FILE in files:
        recipe = replace(recipe, requirements=wants_requirements(folder, recipe))
    return Source(
        one_line(name or folder.name), folder, folder, files, recipe, digest_of(folder, files, recipe)
    )


def check_number(entrants: int) -> None:
    if entrants > MOST_ENTRANTS:
        raise InputError(
            f"{entrants:,} entrants is past the limit of {MOST_ENTRANTS:,}.", "Split the league."
        )


def named_apart(sources: Sequence[Source], fixed: Mapping[int, str]) -> list[Source]:
    """Give the sources distinct names.

    `fixed` has the names of those at some places. The others get longer ones if need be.
    """
    namesakes = defaultdict(set)
    for source in sources:
        namesakes[source.name].add(source.origin)
    taken, named = set(fixed.values()), []
    for at, source in enumerate(sources):
        if (name := fixed.get(at)) is None:
            name = base = _told_apart(source, namesakes[source.name] - {source.origin})
            copy = 1
            while name in taken:
                copy += 1
                name = f"{base}#{copy}"
            taken.add(name)
        named.append(replace(source, name=name))
    return named


def typed_source(text: str) -> Source:
    """The bot that one argument stands for, with any name, arguments and environment. Raises InputError."""
    entrant = parse_entrant(text)
    return entered(find_source(os.fspath(entrant.bot)), entrant)


def entrant_source(bot: str | Path | Source | Entrant) -> Source:
    """Return the Source of an entrant, in whichever form it is given. Raises InputError."""
    if isinstance(bot, Entrant):
        return entered(entrant_source(bot.bot if isinstance(bot.bot, str) else Path(bot.bot)), bot)
    if isinstance(bot, str) and bot.startswith(ATTACH_PREFIX):
        return attached_source(bot)
    return bot if isinstance(bot, Source) else find_source(bot)


def _told_apart(source: Source, others: set[Path | None]) -> str:
    """Return the bot's name after as many of its folders as set it apart: `ann/bot` and `bo/bot`."""
    if source.origin is None or not others:
        return source.name

    def folders(path: Path) -> tuple[str, ...]:
        return (path.parent if path.stem in (source.name, source.name.partition("@")[0]) else path).parts[1:]

    mine = folders(source.origin)
    depth = 1
    while depth < len(mine) and any(other and folders(other)[-depth:] == mine[-depth:] for other in others):
        depth += 1
    return one_line("/".join([*mine[-depth:], source.name]))
