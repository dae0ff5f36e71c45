"""Keeps the files beside and above a bot's folder within its reach, where its code may use them."""

import re

import tomli_w

from diam_arena.bots.source import PYTHON
from diam_arena.submissions import python_files
from diam_arena.submissions.records import Concern
from diam_arena.submissions.work import TOP, Name, Work, is_reading_matter, is_source, some, source_text

_LOOKS_UP = re.compile(r"""__file__|pardir|getcwd|\.cwd\(|sys\.path|sys\.argv\[0|["'/]\.\.["'/\\]""")
_GOES_UP = re.compile(r"""["'/]\.\.["'/\\]|pardir""")
_QUOTED = re.compile(r"""["']([^"'\n]{1,200})(?=["'])""")
_SETTINGS = (".json", ".ini", ".cfg", ".yaml", ".yml", ".toml")
_SEARCHED_BYTES = 2 << 20
# The arguments are the folder to work in, the folders to import from, and then as Python's own.
_LAUNCHER = (
    "import os, runpy, sys; _, place, path, *sys.argv = sys.argv; "
    "own, *above = map(os.path.abspath, path.split(':')); sys.path[:] = [own, *sys.path, *above]; "
    "is_module = sys.argv[0] == '-m' and sys.argv.pop(0); "
    "main = sys.argv[0] if is_module else os.path.join(own, os.path.normpath(sys.argv[0])); os.chdir(place); "
    "runpy.run_module(main, None, '__main__', True) if is_module else runpy.run_path(main, None, '__main__')"
)


def widen(work: Work, bot: Name, rivals: list[Name]) -> Name:
    """Return the bot, widened to all the files that it may use. `rivals` are the other bots' entry points."""
    home = bot.parent if bot in work.files else bot
    text = _text(work, bot)
    words = {part for path in _QUOTED.findall(text) for part in re.split(r"[/\\]+", path)}
    modules = python_files.imports_in(text)
    has_manifest = bot not in work.files and home / "bot.toml" in work.files
    others = {rival.parent for rival in rivals} - {home, *home.parents}
    outside = [name for name in work.files if name != bot and bot not in name.parents]
    named = [name for name in outside if _is_named(name, home, words, modules, work)]
    data = [
        name
        for name in outside
        if not is_reading_matter(name.name) and name not in rivals and others.isdisjoint(name.parents)
    ]
    if not named and not (data and not has_manifest and _LOOKS_UP.search(text)):
        return bot
    table = work.manifest(home) if has_manifest else {"run": [PYTHON, f"./{_main(work, bot)}"]}
    run = table.get("run", [])
    is_python = run[:1] == [PYTHON] and run[1:] and (run[1] == "-m" or not run[1].startswith("-"))
    if table.get("build") or not is_python:
        if named and _GOES_UP.search(text):
            why = f"The code names {some(named, 3)}, but a bot with this bot.toml sees only {home}."
            work.concerns.append(Concern("files", why))
            work.notes.append(why)
        return bot
    for name in named:
        # Handed in beside the archive that holds the bot, so meant to lie beside the bot.
        if name.parent == TOP and not work.uploads.isdisjoint((home, *home.parents)):
            work.spared.setdefault(home / name, work.files[name])
    if "requirements.txt" not in map(str, work.files) and home / "requirements.txt" in work.files:
        work.spared[Name("requirements.txt")] = work.files[home / "requirements.txt"]
    place = _working_folder(work, home, text)
    path = ":".join(map(str, (home, *home.parents)))
    if home != TOP:
        run = [PYTHON, "-P", "-c", _LAUNCHER, str(place), path, *run[1:]]
    work.files[Name("bot.toml")] = tomli_w.dumps(table | {"run": run}).encode()
    work.notes.append(
        f"Wrote bot.toml to run {bot} with the files around it, such as {some(named or data, 3)}."
    )
    return TOP


def _main(work: Work, bot: Name) -> str:
    return bot.name if bot in work.files else "bot.py"


def _text(work: Work, bot: Name) -> str:
    own = {bot: work.files[bot]} if bot in work.files else work.beneath(bot)
    read = [data for name, data in own.items() if is_source(name.name) or name.suffix in _SETTINGS]
    texts, left = [], _SEARCHED_BYTES
    for data in sorted(read, key=len):
        texts.append(source_text(data[: max(left, 0)]))
        left -= len(data)
    return "\n".join(texts)


def _is_named(name: Name, home: Name, words: set[str], modules: set[str], work: Work) -> bool:
    """Whether the code names this file, or a folder of it off the bot's path.

    A file of that name in the bot's own folder comes first.
    """
    shared = next((at for at, (a, b) in enumerate(zip(name.parts, home.parts, strict=False)) if a != b), None)
    parts = name.parts[len(home.parts) if shared is None else shared :]
    if not parts or (name.parent != home and home / name.name in work.files):
        return False
    is_imported = name.suffix == ".py" and not modules.isdisjoint((name.stem, parts[0]))
    return is_imported or parts[0] in words or name.name in words


def _working_folder(work: Work, home: Name, text: str) -> Name:
    """Return the folder to run the bot in: its own, unless its paths make sense only from further up."""
    if _GOES_UP.search(text):
        return home
    starts = {re.split(r"[/\\]", path.removeprefix("./"))[0] for path in _QUOTED.findall(text)}
    folders = (home, *home.parents)
    fits = (each for each in folders if any(name.parts[0] in starts for name in work.beneath(each)))
    return next(fits, home)
