"""Turns a BOT argument into the file that is uploaded."""

import io
import json
import os
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from diam_arena.bots.contents import list_files
from diam_arena.bots.finding import find_source, typed_source
from diam_arena.bots.source import Source
from diam_arena.errors import InputError

_MOST_BYTES = 1 << 30
_MANIFEST = "bot.toml"


class Packed(NamedTuple):
    name: str
    data: bytes
    place: Path
    """Where the bot comes from, which all its revisions and settings have in common."""


def packed(bot: str) -> Packed:
    """Pack whatever `league` takes as a bot, or an archive, or an untidy folder. Raises InputError."""
    path = Path(os.path.abspath(os.path.expanduser(bot)))
    if not bot or not os.path.exists(path):
        return _of_source(typed_source(bot))
    if path.name == _MANIFEST:
        path = path.parent
    if not path.is_dir():
        return Packed(path.name, _read(path, path.parent, [path.name])[path.name], path)
    try:
        names = find_source(path).files
    except InputError:
        # The site takes untidy work, and says what is wrong with the rest.
        names = list_files(path, built=True)
    return Packed(f"{path.name}.zip", _zipped(_read(path, path, names)), path)


def _of_source(source: Source) -> Packed:
    if source.recipe.uses_solver:
        raise InputError(f"{source.name} uses the arena's solver, which a site hides from every entrant.")
    if source.env or source.own_limits:
        raise InputError(
            f"{source.name} has variables or limits of its own, which a site does not take.",
            "Leave them out. Give a setting as an argument, which is sent with the bot.",
        )
    place = source.origin or source.folder / source.name
    files = _read(place, source.folder, source.files)
    if source.args or source.builtin:
        files[_MANIFEST] = _manifest_of(source)
    elif len(files) == 1 and (only := next(iter(files))) != _MANIFEST:
        return Packed(only, files[only], place)
    name = f"{place.stem}-{source.commit[:8]}" if source.commit else place.stem
    return Packed(f"{name}.zip", _zipped(files), place)


def _manifest_of(source: Source) -> bytes:
    """Write a bot.toml whose `run` has the bot's arguments. JSON's texts and lists are TOML's too."""
    recipe = source.recipe
    table = {"run": [*recipe.run, *source.args], "build": recipe.build, "needs": recipe.needs}
    lines = [f"{key} = {json.dumps(words, ensure_ascii=False)}" for key, words in table.items() if words]
    return "\n".join([*lines, f'transport = "{recipe.transport}"', ""]).encode(errors="replace")


def _read(place: Path, folder: Path, names: Iterable[str]) -> dict[str, bytes]:
    files = {name: file for name in names if (file := folder / name).is_file()}
    if not files:
        raise InputError(f"{place} holds no files to send.", "Give your bot's folder.")
    if sum(file.stat().st_size for file in files.values()) > _MOST_BYTES:
        raise InputError(f"{place} is larger than {_MOST_BYTES >> 30} GB.", "Is it the right one?")
    return {name: file.read_bytes() for name, file in files.items()}


def _zipped(files: Mapping[str, bytes]) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            # With no dates, the same files make the same upload.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()
