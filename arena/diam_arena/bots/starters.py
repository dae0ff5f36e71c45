"""The starters: a working bot in each language, for an author to begin from."""

from contextlib import suppress
from pathlib import Path

from diam_arena.bots.builtin import SAMPLES
from diam_arena.bots.contents import list_files
from diam_arena.errors import InputError, MachineError
from diam_arena.text import suggest

STRATEGY_FILES = {
    "python": "bot.py",
    "c": "strategy.c",
    "cpp": "strategy.cpp",
    "java": "src/main/java/bot/Strategy.java",
    "javascript": "strategy.js",
    "go": "strategy.go",
    "rust": "src/strategy.rs",
    "ruby": "strategy.rb",
}
"""Each language that has a starter, and the file that its author edits."""

_ALIASES = {"py": "python", "c++": "cpp", "js": "javascript", "node": "javascript", "golang": "go"}

_TITLES = {"cpp": "C++", "javascript": "JavaScript"}
LANGUAGES = {key: _TITLES.get(key, key.title()) for key in STRATEGY_FILES}
"""The title of each language that has a starter."""


def language_named(text: str) -> str:
    """The key of STRATEGY_FILES that a person means. Raises InputError."""
    language = _ALIASES.get(text.lower(), text.lower())
    if language not in STRATEGY_FILES:
        raise InputError(f'There is no starter for "{text[:100]}".', suggest(text, STRATEGY_FILES))
    return language


def starter_files(language: str, *, stdio: bool = False) -> dict[str, bytes]:
    """A starter's contents, by relative path. Raises InputError."""
    language = language_named(language)
    files = _read(language)
    # Ruby's only starter is on stdio already.
    if not stdio or language == "ruby":
        return files
    if language != "cpp":
        raise InputError(
            f"The {language} starter has no stdio form.", "Leave out --stdio, or choose --lang cpp or ruby."
        )
    shared = {name: data for name, data in files.items() if name.startswith(("rules.", "strategy."))}
    return shared | _read("cpp_stdio")


def _read(name: str) -> dict[str, bytes]:
    folder = SAMPLES / "starters" / name
    return {file: (folder / file).read_bytes() for file in list_files(folder, built=True)}


def write_starter(folder: Path, language: str, *, stdio: bool = False) -> None:
    """Write a starter into `folder`, whole or not at all. Raises InputError or MachineError.

    The folder must be new, or hold only hidden files such as .git. Nothing is ever overwritten.
    """
    files = starter_files(language, stdio=stdio)
    made: list[Path] = []
    try:
        _check_room(folder, {name.partition("/")[0] for name in files})
        for name, data in files.items():
            path = folder / name
            for parent in reversed(path.parents):
                if not parent.exists():
                    parent.mkdir()
                    made.append(parent)
            with path.open("xb") as file:
                made.append(path)
                file.write(data)
    except OSError as error:
        for path in reversed(made):
            with suppress(OSError):
                path.rmdir() if path.is_dir() else path.unlink()
        if error.filename is None:
            raise MachineError(f"Cannot write in {folder}: {error.strerror}.", "Free some space.") from None
        raise InputError(
            f"Cannot write {error.filename}: {error.strerror}.", "Choose another folder."
        ) from None


def _check_room(folder: Path, wanted: set[str]) -> None:
    if folder.is_dir():
        names = sorted(path.name for path in folder.iterdir())
        if taken := [name for name in names if name in wanted or not name.startswith(".")]:
            raise InputError(
                f"{folder} already holds {taken[0]}, so nothing was written.", "Name a new or empty folder."
            )
    elif folder.exists() or folder.is_symlink():
        raise InputError(f"{folder} already exists, and is not a folder.", "Choose another name.")
