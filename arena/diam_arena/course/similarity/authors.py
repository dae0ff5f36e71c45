"""Whose code is compared: students, earlier classes, and what the arena itself ships and shows."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from diam_arena.bots.builtin import BUILTIN, BUILTIN_FOLDER, SAMPLES
from diam_arena.course.similarity.tokens import Text
from diam_arena.files import decode
from diam_arena.submissions import Submission, take_in
from diam_arena.submissions.junk import MARK, is_library, is_litter
from diam_arena.submissions.sources import full_name
from diam_arena.text import one_line

MOST_BYTES = 300_000
"""The most of one author's code that is read. The smaller files come first, since a huge one is a table."""
_MOST_FILES = 100
_LANGUAGES = {
    ".py": "python",
    ".java": "java",
    ".go": "go",
    ".rs": "rust",
    ".rb": "ruby",
    ".ts": "typescript",
    **dict.fromkeys((".c", ".h", ".cc", ".cpp", ".cxx", ".hpp"), "cpp"),
    **dict.fromkeys((".js", ".mjs", ".cjs"), "javascript"),
    ".cs": "csharp",
    ".kt": "kotlin",
    ".hs": "haskell",
    ".ml": "ocaml",
    ".scala": "scala",
    ".swift": "swift",
    ".jl": "julia",
    ".lua": "lua",
}
_EXAMPLE = re.compile(r"^```(\w+)[^\n]*\n(.*?)^```", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True, eq=False)
class Author:
    id: str
    name: str
    kind: Literal["student", "earlier", "shipped"]
    files: dict[str, Text]
    group: str | None = None
    unread: tuple[str, ...] = ()
    """The files of code that are past the limits."""


def student(submission: Submission) -> Author:
    files, unread = code_in(submission.folder)
    return Author(submission.id, full_name(submission), "student", files, submission.group, unread)


def earlier_classes(paths: Iterable[Path]) -> Iterator[Author]:
    """Yield the students of earlier classes.

    Each path is a folder that `grade` wrote, or a download. Raises InputError.
    """
    for path in paths:
        with TemporaryDirectory() as scratch:
            held = next((each for each in (path / "submissions", path) if (each / MARK).exists()), None)
            if held:
                folders = sorted(each for each in held.iterdir() if each.is_dir() and each.name[0] != ".")
            else:
                folders = [each.folder for each in take_in(path, Path(scratch)).submissions]
            for folder in folders:
                name = one_line(f"{path.resolve().name}/{folder.name}")
                yield Author(
                    f"earlier:{name}", f"{name}, from an earlier class", "earlier", code_in(folder)[0]
                )


def shipped() -> Iterator[Author]:
    """Yield the built-in bots, the docs' examples and the example programs."""
    for name, (_, files) in BUILTIN.items():
        code = {file: _text(BUILTIN_FOLDER / file) for file in files}
        yield Author(f"shipped:{name}", f"the shipped bot {name}", "shipped", code)
    # A wheel carries these beside the bots. In a copy of the repository they are at its top.
    top = SAMPLES if (SAMPLES / "docs").is_dir() else SAMPLES.parent.parent
    for page in sorted((top / "docs").rglob("*.md")):
        blocks = [
            each for each in _EXAMPLE.findall(decode(page.read_bytes())) if each[0] in _LANGUAGES.values()
        ]
        for at, block in enumerate(blocks, 1):
            name = f"example {at} of {page.relative_to(top).as_posix()}"
            yield Author(f"docs:{page.name}#{at}", name, "shipped", {page.name: Text(*block)})
    for folder in sorted((top / "examples").glob("*/")):
        yield Author(f"examples:{folder.name}", f"examples/{folder.name}", "shipped", code_in(folder)[0])


def handed_out(kit: Path | None) -> Iterator[Text]:
    """Yield the starters' code, as shipped and as the teacher's `kit` has it, and the SDK's."""
    import diam_protocol

    sdk = Path(diam_protocol.__file__).parent
    for folder in (*(SAMPLES / "starters").iterdir(), *(kit.glob("*/") if kit else ())):
        yield from code_in(folder)[0].values()
    yield from map(_text, sorted(sdk.glob("*.py")))


def code_in(folder: Path) -> tuple[dict[str, Text], tuple[str, ...]]:
    """Return the files of code by their paths, and the paths of those past the limits."""
    paths = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [
            name for name in folders if not (is_litter(name) or is_library(name) or name == "target")
        ]
        paths += [Path(parent, name) for name in names if Path(name).suffix.lower() in _LANGUAGES]
    sizes = {path: path.stat().st_size for path in sorted(paths) if path.is_file() and not path.is_symlink()}
    files: dict[str, Text] = {}
    unread, left = [], MOST_BYTES
    for path in sorted(sizes, key=sizes.__getitem__):
        name = path.relative_to(folder).as_posix()
        if (left := left - sizes[path]) >= 0 and len(files) < _MOST_FILES:
            files[name] = _text(path)
        else:
            unread.append(name)
    return dict(sorted(files.items())), tuple(unread)


def _text(path: Path) -> Text:
    text = decode(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n")
    return Text(_LANGUAGES[path.suffix.lower()], text)
