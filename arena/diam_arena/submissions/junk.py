"""What is no part of a student's work: systems' and editors' files, caches, environments, build output."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from diam_arena.submissions.members import PackedFile

_NAMES = {
    *("__macosx", ".ds_store", "thumbs.db", "desktop.ini", ".trashes", ".spotlight-v100"),
    *(".git", ".hg", ".svn", ".idea", ".vscode", ".vs", ".ipynb_checkpoints", ".gradle"),
    *("__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", ".tox"),
}
_LIBRARIES = {"node_modules", "site-packages", ".venv"}
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
# An environment may share its folder with the bot, so only its own parts go.
_ENVIRONMENT = _ENVIRONMENT_MARKS | {"bin", "scripts", "lib", "lib64", "include", "share", "etc", "man"}
_BUILT_BESIDE = {"cargo.toml": "target", "pom.xml": "target", "cmakecache.txt": "cmakefiles"}

MARK = ".diam-submissions"
"""The file that marks a folder of unpacked submissions."""

Parts = tuple[str, ...]


class Sifted(NamedTuple):
    kept: list[PackedFile]
    """The student's work."""
    left_out: list[str]
    """The folders of installed or built things."""
    usable: dict[Parts, list[PackedFile]]
    """The folders left out that a bot could run from, with their members.

    An environment is not among them.
    """


def is_litter(name: str) -> bool:
    """Whether nobody would miss a file or folder of this name."""
    name = name.lower()
    return name in _NAMES or name.startswith(("._", "~$")) or name.endswith((".pyc", ".swp", ".py~"))


def is_library(name: str) -> bool:
    return name.lower() in _LIBRARIES


def sift(members: Iterable[PackedFile]) -> Sifted:
    listed = [(member, tuple(part.lower() for part in member.parts)) for member in members]
    listed = [(member, parts) for member, parts in listed if not any(map(is_litter, parts))]
    environments: set[Parts] = set()
    built: set[Parts] = set()
    results: set[Parts] = set()
    for _, parts in listed:
        for level, part in enumerate(parts[:64]):
            if part in _ENVIRONMENT_MARKS:
                environments.add(parts[:level])
            elif part == "site-packages" and "lib" in parts[max(1, level - 2) : level]:
                environments.add(parts[: level - (1 if parts[level - 1] == "lib" else 2)])
            elif level and (part == MARK or (part == "league.sqlite" and "results" in parts[:level])):
                results.add(parts[:level])
            elif part in _BUILT_BESIDE:
                built.add((*parts[:level], _BUILT_BESIDE[part]))
    kept, left_out, usable = [], set(), defaultdict(list)
    for member, parts in listed:
        for level, part in enumerate(parts[:64]):
            if part in _ENVIRONMENT and parts[:level] in environments:
                left_out.add("/".join(member.parts[:level]) or member.parts[0])
                break
            if part in _LIBRARIES or (folder := parts[: level + 1]) in built or folder in results:
                left_out.add("/".join(member.parts[: level + 1]))
                if part != ".venv" and parts[: level + 1] not in results:
                    usable[member.parts[: level + 1]].append(member)
                break
        else:
            if parts[:-1] not in environments or parts[-1] not in (".gitignore", "cachedir.tag"):
                kept.append(member)
    return Sifted(kept, sorted(left_out), usable)
