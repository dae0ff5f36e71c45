"""bot.toml."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from diam_arena.bots.source import Recipe
from diam_arena.errors import InputError
from diam_arena.files import check_keys, read_toml
from diam_arena.text import for_system

_Words = Annotated[list[Annotated[str, Field(max_length=10_000)]], Field(max_length=200)]

# These names reach a compiler and a search of the PATH, outside the sandbox.
_Need = Annotated[str, Field(max_length=100, pattern=r"^(\w[\w.+-]*|(\w[\w.+-]*/)+\w[\w.+-]*\.h(pp)?)$")]


class _Manifest(BaseModel):
    """Each description completes "KEY must be ...", for the error message."""

    model_config = ConfigDict(strict=True, str_strip_whitespace=False)

    name: str | None = Field(
        None, pattern=r"\S", max_length=100, description='a text of up to 100 characters, like name = "ann"'
    )
    run: _Words = Field(min_length=1, description='a list of words, like run = ["{python}", "bot.py"]')
    build: _Words = Field([], description='a list of words, like build = ["make"]')
    transport: Literal["ipc", "tcp", "stdio"] = Field("ipc", description='"ipc", "tcp" or "stdio"')
    needs: list[_Need] = Field(
        [], max_length=50, description='a list of commands or headers, like needs = ["cc", "zmq.h"]'
    )


def read_manifest(path: Path) -> tuple[str | None, Recipe]:
    """The bot's name, if it gives one, and its recipe. Raises InputError."""
    return parse_manifest(read_toml(path), str(path))


def parse_manifest(table: dict[str, Any], where: str) -> tuple[str | None, Recipe]:
    check_keys(table, _Manifest.model_fields, where)
    try:
        manifest = _Manifest.model_validate(table)
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
        problem = f"is {str(table[key])[:100]!r}, but must be" if key in table else "is missing. It must be"
        raise InputError(f"{where}: {key} {problem} {_Manifest.model_fields[key].description}.") from None
    run, build, needs = (
        tuple(map(for_system, each)) for each in (manifest.run, manifest.build, manifest.needs)
    )
    return manifest.name, Recipe(run, build, manifest.transport, needs)
