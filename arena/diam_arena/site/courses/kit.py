"""An assignment's kit, as the site serves it."""

from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from diam_arena.course.kit import KIT, write_kit
from diam_arena.errors import ArenaError
from diam_arena.site.courses.models import assignment_in
from diam_arena.site.refusals import DiskFull


@lru_cache(8)
def kit_files(text: str) -> dict[str, bytes]:
    """Return the files of a stored assignment's kit, by their paths in it. Callers must not alter them."""
    try:
        with TemporaryDirectory() as scratch:
            write_kit(assignment_in(text), Path(scratch), lambda _: None)
            kit = Path(scratch, KIT)
            return {
                p.relative_to(kit).as_posix(): p.read_bytes() for p in sorted(kit.rglob("*")) if p.is_file()
            }
    except (OSError, ArenaError) as error:
        raise DiskFull from error
