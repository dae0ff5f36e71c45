"""The zip that Moodle's "Upload multiple feedback files in a zip" takes."""

import re
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from diam_arena.files import replacing
from diam_arena.text import one_line


def write_moodle_feedback(path: Path, feedback: Iterable[tuple[str, str, Iterable[Path]]]) -> list[str]:
    """Write the zip from each submission's id, student and feedback files, as a Moodle download gave them.

    The files keep their own names, which must differ for one student and not start with `.` or `~`.
    Returns the ids left out because they are not numbers: Moodle has no way to address its default group.
    Raises MachineError.
    """
    left_out = []
    with replacing(path) as file, _new_zip(file.buffer) as archive:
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


def _new_zip(file: IO[bytes]) -> zipfile.ZipFile:
    return zipfile.ZipFile(file, "w")
