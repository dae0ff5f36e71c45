"""The zip that Moodle's "Upload multiple feedback files in a zip" takes."""

import re
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from diam_arena.course.platforms.gradebook.book import Gradebook
from diam_arena.files import replacing
from diam_arena.submissions import Submission
from diam_arena.text import one_line


def withheld_feedback(submissions: Sequence[Submission], book: Gradebook) -> tuple[set[str], list[str]]:
    """Return the ids whose feedback must stay out of the zip, and what to tell the teacher.

    Raises InputError.

    The zip's only address is a number, and some versions of Moodle read a group's as a participant's.
    """
    withheld = {each.id for each in submissions if each.is_contested}
    members = book.members(submissions)
    withheld |= {
        each.id for each in submissions if each.id in book.roster and each.id not in members.get(each.id, ())
    }
    names = "; ".join(each.student for each in submissions if each.id in withheld)
    note = (
        f"The feedback zip lacks these, as their number may be another's. Send their pages yourself: {names}."
    )
    return withheld, [note] if withheld else []


def write_moodle_feedback(path: Path, feedback: Iterable[tuple[str, str, Iterable[Path]]]) -> list[str]:
    """Write the zip from each submission's id, student and feedback files, as a Moodle download gave them.

    The files keep their own names, which must differ for one student and not start with `.` or `~`.
    Returns the ids left out because they are not numbers: Moodle has no way to address its default group.
    Raises MachineError.
    """
    left_out = []
    with replacing(path) as file, zipfile.ZipFile(file.buffer, "w") as archive:
        for key, student, files in feedback:
            if not re.fullmatch("[0-9]+", key):
                left_out.append(key)
                continue
            # Moodle cuts at underscores, and goes by the number alone. Every version takes the last one.
            name = re.sub(r'[_/\\:*?"<>|]+', " ", one_line(student, 80)).strip(" .~") or "Participant"
            for source in files:
                member = zipfile.ZipInfo(f"{name}_{key}_assignsubmission_file_/{source.name}")
                member.external_attr = 0o644 << 16
                archive.writestr(member, source.read_bytes(), zipfile.ZIP_DEFLATED)
    return left_out
