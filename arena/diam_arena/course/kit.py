"""An assignment's folder: the teacher's file, and beside it the kit that is made from that file."""

import json
import re
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from zlib import crc32

import tomli_w

from diam_arena.bots.builds import library_rules
from diam_arena.bots.starters import LANGUAGES, STRATEGY_FILES, language_named, write_starter
from diam_arena.config import read_toml
from diam_arena.course.feedback.pages import render
from diam_arena.course.grading.plan import staff_bot
from diam_arena.course.own_check import RUBRIC, own_command
from diam_arena.course.rubric.assignment import Assignment, default_text, read_assignment
from diam_arena.errors import InputError
from diam_arena.files import read_text, replacing
from diam_arena.system.ownership import make_private
from diam_arena.text import span
from diam_arena.tournaments.games import starts_for

ASSIGNMENT = "assignment.toml"
KIT = "kit"
HANDOUT = "HANDOUT.md"
_SEAL = "\n<!-- Written by diam-arena assignment ({:08x}). -->\n"


def open_assignment(folder: Path, wanted: Sequence[str]) -> Assignment:
    """Return the assignment in `folder`. If there is none, it is first made in the `wanted` languages."""
    path = folder / ASSIGNMENT
    languages = tuple(dict.fromkeys(map(language_named, wanted)))
    if not path.exists():
        if (folder / KIT).exists():
            raise InputError(f"{folder} already holds {KIT}, but no {ASSIGNMENT}.", "Name another folder.")
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make {folder}: {error.strerror}.", "Name another folder.") from None
        # A folder that holds other things may be open for their sake.
        if not any(folder.iterdir()):
            keep_private(folder)
        text = re.sub(r"(?m)^seed = .*", f"seed = {new_seed()}", default_text())
        with replacing(path) as file:
            file.write(
                re.sub(r"(?m)^languages = .*", f"languages = {json.dumps(languages or ['python'])}", text)
            )
    keep_private(path)
    assignment = read_assignment(path)
    if languages and {*languages} != {*assignment.languages}:
        raise InputError(
            f"{path} already names the languages: {', '.join(assignment.languages)}.",
            "Change them there, and leave out --lang.",
        )
    # What grading would refuse should be heard of before the kit goes out.
    starts_for(assignment.settings(), lambda _: None)
    for rung in assignment.rungs:
        staff_bot(rung)
    return assignment


def new_seed() -> int:
    """Draw a seed as long as one can be, since students see their games' seeds and could search for it."""
    return 10**17 + secrets.randbelow(9 * 10**17)


def keep_private(path: Path) -> None:
    """Close what holds the seed to others, unless it is another user's or its disk has no modes."""
    with suppress(OSError):
        make_private(path)


def write_kit(assignment: Assignment, folder: Path, notify: Callable[[str], None]) -> None:
    """Write the handout and the rubric anew, and any starter that is missing."""
    kit = folder / KIT
    kit.mkdir(exist_ok=True)
    for language in assignment.languages:
        if not (kit / f"bot-{language}").exists():
            write_starter(kit / f"bot-{language}", language)
    for language in sorted(STRATEGY_FILES.keys() - {*assignment.languages}):
        if (kit / f"bot-{language}").exists():
            notify(
                f"{kit / f'bot-{language}'} is no longer among the languages. Remove it if it is unwanted."
            )
    if (kit / HANDOUT).exists() and not _is_sealed(read_text(kit / HANDOUT)):
        kept = next(path for n in count(1) if not (path := folder / f"HANDOUT-edited-{n}.md").exists())
        (kit / HANDOUT).rename(kept)
        notify(f"The handout had been edited, and is kept as {kept}. Put lasting text in `notes`.")
    handout = _handout(assignment)
    sealed = handout + _SEAL.format(crc32(handout.encode()))
    for name, text in (
        (HANDOUT, sealed),
        (RUBRIC, _rubric(assignment)),
        ("board.svg", render("board.svg")),
    ):
        with replacing(kit / name) as file:
            file.write(text)


def kit_beside(path: Path | None) -> Path | None:
    """Return the kit that was made from the assignment at `path`, if it is still there."""
    kit = path and (path if path.is_dir() else path.parent) / KIT
    return kit if kit and kit.is_dir() else None


def kit_notes(assignment: Assignment, path: Path | None) -> list[str]:
    """Say what a teacher who grades a class with the assignment at `path` should know about its kit."""
    notes = []
    if kit := kit_beside(path):
        rubric = kit / RUBRIC
        if rubric.is_file() and not _states(rubric, assignment):
            notes.append(
                f"The kit in {rubric.parent} states another rubric or other limits than {path}. "
                "diam-arena assignment brings it up to date."
            )
    return notes


def _states(rubric: Path, assignment: Assignment) -> bool:
    """Whether the students' rubric has the assignment's values, however the file is laid out."""
    try:
        return read_toml(rubric) == assignment.for_students()
    except InputError:
        return False


def _is_sealed(text: str) -> bool:
    body = text[: -len(_SEAL.format(0))]
    return text == body + _SEAL.format(crc32(body.encode(errors="replace")))


def _rubric(assignment: Assignment) -> str:
    lead = "# The rubric and the limits, for grading yourself. The teacher's copy differs in its seed.\n\n"
    return lead + tomli_w.dumps(assignment.for_students())


def _handout(assignment: Assignment) -> str:
    settings = assignment.settings()
    bot = f"bot-{assignment.languages[0]}"
    return render(
        HANDOUT,
        assignment=assignment,
        settings=settings,
        bot=bot,
        strategy_files=STRATEGY_FILES,
        check_command=own_command("check", bot, RUBRIC),
        libraries={
            LANGUAGES[each]: library_rules.in_words(assignment.libraries, each)
            for each in library_rules.EXAMPLES
            if assignment.libraries is not None
        },
        own_book=assignment.has_own_book,
        time=lambda milliseconds: "no limit" if milliseconds is None else span(milliseconds / 1000),
    )
