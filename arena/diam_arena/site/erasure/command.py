"""Erasing from `diam-arena admin`, whether or not the site is served."""

import time
from collections.abc import Callable
from contextlib import suppress

from diam_arena.errors import MachineError
from diam_arena.site.accounts.models import STAND_IN, Account
from diam_arena.site.competitions.models import Competition
from diam_arena.site.courses.models import Course
from diam_arena.site.erasure import notes, rules
from diam_arena.site.erasure.asking import ask_for
from diam_arena.site.erasure.models import Erasure
from diam_arena.site.erasure.subjects import Target
from diam_arena.site.erasure.work import erase_all
from diam_arena.site.folder import SiteFolder
from diam_arena.site.refusals import Missing
from diam_arena.system.folders import LockHeldError, cache_folder, locked
from diam_arena.text import count


def _find(action: str, name: str) -> Target | None:
    if action == "erase-account":
        return Account.objects.exclude(username=STAND_IN).filter(username__iexact=name).first()
    course = Course.objects.filter(slug=name).first()
    if action == "erase-course":
        return course.community if course else None
    if not (competition := Competition.objects.filter(slug=name).first()):
        if course:
            raise Missing("competition", f"To erase that whole course, use erase-course {name}.")
        return None
    community = competition.community
    # A course of one, with its assignment's short name, is what release 2 called a competition.
    is_all = not community.is_course or (community.home == course and community.competitions.count() == 1)
    return community if is_all else competition


def erase(
    folder: SiteFolder, action: str, name: str, agree: Callable[[str], None], notify: Callable[[str], None]
) -> None:
    """Erase something, and return once that is complete. `agree` raises unless its question is agreed to."""
    if target := _find(action, name):
        for loss in rules.losses(target, with_paths=True):
            notify(f"- {loss}")
        agree(f"Erase {rules.name_of(target)}?")
        ask_for(None, target)
    elif unfinished := Erasure.objects.filter(finished_at=None).count():
        notify(f"Nothing has that name now. {count(unfinished, 'earlier erasure')} will be finished.")
    else:
        raise Missing(action.removeprefix("erase-"), "Check its name. It may have been erased already.")
    _finish(folder, notify)
    notify("The erasure is complete.")


def _finish(folder: SiteFolder, notify: Callable[[str], None]) -> None:
    """Wait for the runner to finish every erasure, or do so here whenever there is no runner."""
    unfinished, has_said = Erasure.objects.filter(finished_at=None), False
    # A runner tries again at once when it finds no trouble noted.
    unfinished.update(trouble="")
    while unfinished.exists():
        with suppress(LockHeldError), locked(folder.lock("runner"), wait=False):
            notes.note(folder, "caches", str(cache_folder()))
            erase_all(folder)
        if stuck := unfinished.exclude(trouble="").first():
            raise MachineError(
                f"The erasure of {stuck.title} is NOT complete. {stuck.trouble}",
                "Mend that, and run the same command again.",
            )
        if unfinished.exists():
            if not has_said:
                notify("The server is erasing it. It goes on if you stop waiting.")
            has_said = True
            time.sleep(0.2)
