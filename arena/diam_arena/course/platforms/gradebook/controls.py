"""What a gradebook's messages call the teacher's controls."""

from typing import NamedTuple


class Controls(NamedTuple):
    """The words for each control. The defaults are the flags of `grade`, and the keys of overrides.toml."""

    column: str = "--gradebook-column"
    overwrite: str = "add --overwrite-edits"
    keep: str = "keep_grade = true"
    replace: str = "replace_grade ="
