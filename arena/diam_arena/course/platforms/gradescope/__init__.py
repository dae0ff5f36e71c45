"""The autograder zip. It carries the arena itself, so Gradescope grades with the teacher's own version."""

import zipfile
from collections.abc import Collection, Iterator
from importlib import metadata
from importlib.resources import files
from pathlib import Path

import tomli_w

from diam_arena.bots.contents import list_files
from diam_arena.course.feedback.pages import render
from diam_arena.course.grading.plan import staff_bot
from diam_arena.course.kit import new_seed
from diam_arena.course.platforms.gradescope.needs import DEFAULT_MINUTES, stop_after
from diam_arena.course.rubric.assignment import PUBLIC_SEED, Assignment
from diam_arena.errors import InputError
from diam_arena.files import replacing
from diam_arena.game.book import is_named

AUTOGRADER = "autograder.zip"
_PACKAGES = ("diam_protocol", "diam_arena", "diam_sample_bots")
_ZEROMQ = "build-essential pkg-config libzmq3-dev"
_APT = {
    "c": f"{_ZEROMQ} libmsgpack-dev",
    "cpp": f"{_ZEROMQ} libmsgpack-dev",
    "java": "openjdk-17-jdk-headless maven",
    "go": _ZEROMQ,
    "rust": "build-essential",
    "ruby": "ruby",
}
TOOLCHAINS = {"javascript": ("20", "22.12.0"), "go": ("1.24", "1.24.4"), "rust": ("1.89", "1.89.0")}
"""The oldest version that a starter takes and the one to download, where Ubuntu's own is too old."""


def write_autograder(assignment: Assignment, folder: Path, minutes: int = DEFAULT_MINUTES) -> Path:
    """Write the zip, for a timeout in Gradescope of `minutes`. Raises ArenaError."""
    if assignment.settings().seed == PUBLIC_SEED:
        raise InputError(
            "The assignment has no seed of its own, so the final grading would play the practice openings.",
            f"Put this line at the top of its file, in place of any other seed: seed = {new_seed()}",
        )
    with replacing(folder / AUTOGRADER) as file, zipfile.ZipFile(file.buffer, "w") as archive:
        for name, data in _members(assignment, minutes):
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, so that the permissions count even if Windows wrote them.
            member.external_attr = (0o100755 if data.startswith((b"#!", b"\x7fELF")) else 0o100644) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return folder / AUTOGRADER


def setup_script(languages: Collection[str]) -> str:
    apt = sorted({name for language in languages for name in _APT.get(language, "").split()})
    toolchains = {language: TOOLCHAINS[language] for language in languages if language in TOOLCHAINS}
    return render("setup.sh", apt=apt, cpp="cpp" in languages, toolchains=toolchains)


def _members(assignment: Assignment, minutes: int) -> Iterator[tuple[str, bytes]]:
    yield "setup.sh", setup_script(assignment.languages).encode()
    yield "run_autograder", render("run_autograder", seconds=stop_after(minutes)).encode()
    uses_solver = any(staff_bot(rung).recipe.uses_solver for rung in assignment.rungs)
    needs = [
        need.partition(";")[0] if "extra" in marker else need
        for need in metadata.requires("diam-arena") or ()
        if "extra" not in (marker := need.partition(";")[2]) or (uses_solver and "solver" in marker)
    ]
    yield "requirements.txt", "".join(f"{need}\n" for need in (*needs, *assignment.packages)).encode()
    table = {key: value for key, value in assignment.table.items() if key not in ("league", "notes", "item")}
    if not is_named(table.get("book", "standard")):
        yield "book.txt", Path(table["book"]).read_bytes()
        table["book"] = "book.txt"
    table["rung"] = [dict(written) for written in table["rung"]]
    for at, (rung, written) in enumerate(zip(assignment.rungs, table["rung"], strict=True), 1):
        source = staff_bot(rung)
        if source.origin:
            yield from ((f"rungs/{at}/{name}", (source.folder / name).read_bytes()) for name in source.files)
            lone = "" if source.origin.is_dir() else f"/{source.files[0]}"
            written.update(name=rung.name, bot=f"rungs/{at}{lone}")
    yield "assignment.toml", tomli_w.dumps(table).encode()
    for package in _PACKAGES:
        top = Path(str(files(package)))
        # To a bot's own list of files, a page is clutter.
        pages = (path.relative_to(top).as_posix() for path in top.rglob("*.html"))
        for name in sorted({*list_files(top, built=False), *pages}):
            if {"target", "node_modules"}.isdisjoint(name.split("/")):
                yield f"packages/{package}/{name}", (top / name).read_bytes()
