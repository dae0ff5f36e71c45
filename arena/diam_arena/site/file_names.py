"""The name under which a site keeps a file that it was sent."""

import re

from diam_arena.text import one_line

_LONGEST_FILE_NAME = 60


def plain_name(file_name: str) -> str:
    """Return a file's name made safe for a path and a header. Its ending, which says what it is, stays."""
    name = re.sub(r'[<>:"|?*]', "_", one_line(re.split(r"[/\\]", file_name)[-1], 1000)).replace("\\", "_")
    return name[-_LONGEST_FILE_NAME:].strip(". ") or "upload"
