"""The autograder zip. It carries the arena itself, so Gradescope grades with the teacher's own version."""

import zipfile
from collections.abc import Iterator
from importlib import metadata
from importlib.resources import files
from pathlib import Path

from diam_arena.book import is_named
from diam_arena.bots.contents import list_files
from diam_arena.course.feedback.pages import render
from diam_arena.course.grading.plan import staff_bot
from diam_arena.course.rubric.assignment import Assignment
from diam_arena.course.rubric.fields import to_toml
from diam_arena.files import replacing

AUTOGRADER = "autograder.zip"
_PACKAGES = ("diam_protocol", "diam_arena", "diam_sample_bots")
_ZEROMQ = "build-essential pkg-config libzmq3-dev"
_APT = {
    "c": f"{_ZEROMQ} libmsgpack-dev",
    "cpp": f"{_ZEROMQ} libmsgpack-dev",
    "java": "openjdk-17-jdk-headless maven",
    "javascript": "nodejs npm",
    "go": f"{_ZEROMQ} golang-go",
    "rust": "build-essential cargo",
    "ruby": "ruby",
}


def write_autograder(assignment: Assignment, folder: Path) -> Path:
    """Raises ArenaError."""
    with replacing(folder / AUTOGRADER) as file, zipfile.ZipFile(file.buffer, "w") as archive:
        for name, data in _members(assignment):
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, so that the permissions count even if Windows wrote them.
            member.external_attr = (0o100755 if data.startswith((b"#!", b"\x7fELF")) else 0o100644) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return folder / AUTOGRADER


def _members(assignment: Assignment) -> Iterator[tuple[str, bytes]]:
    apt = sorted({name for language in assignment.languages for name in _APT.get(language, "").split()})
    yield "setup.sh", render("setup.sh", apt=apt, cpp="cpp" in assignment.languages).encode()
    yield "run_autograder", render("run_autograder").encode()
    needs = [need for need in metadata.requires("diam-arena") or () if "extra" not in need.partition(";")[2]]
    yield "requirements.txt", "".join(f"{need}\n" for need in (*needs, *assignment.packages)).encode()
    table = {key: value for key, value in assignment.table.items() if key not in ("league", "notes")}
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
    yield "assignment.toml", to_toml(table).encode()
    for package in _PACKAGES:
        top = Path(str(files(package)))
        for name in list_files(top, built=False):
            if {"target", "node_modules"}.isdisjoint(name.split("/")):
                yield f"packages/{package}/{name}", (top / name).read_bytes()
