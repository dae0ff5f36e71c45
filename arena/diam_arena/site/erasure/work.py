"""Carries erasures out. The caller holds the runner's lock, and no job is running."""

from collections.abc import Callable, Iterable
from functools import partial

from django.db import connection, transaction
from django.utils import timezone

from diam_arena.results.store.erasing import compact
from diam_arena.site.competitions.models import Competition
from diam_arena.site.erasure import files, notes
from diam_arena.site.erasure.models import Erasure
from diam_arena.site.erasure.rows import erase_rows
from diam_arena.site.erasure.rules import mark_of
from diam_arena.site.erasure.subjects import competitions_in, target_of
from diam_arena.site.folder import SiteFolder
from diam_arena.site.runner.models import RunnerStatus
from diam_arena.site.runner.troubles import worded
from diam_arena.system.file_trees import remove
from diam_arena.text import printable


def erase_all(folder: SiteFolder) -> bool:
    """Finish every erasure that was asked for, and say whether all could be. Each goes on after a kill."""
    erasures = list(Erasure.objects.filter(finished_at=None).order_by("id"))
    failed: set[int] = set()

    def attempt(step: Callable[[], None], some: Iterable[Erasure]) -> None:
        """Take one step for all of these erasures that have not failed, and note any trouble in each."""
        if numbers := {each.id for each in some} - failed:
            try:
                step()
            except Exception as error:
                failed.update(numbers)
                Erasure.objects.filter(id__in=numbers).update(trouble=printable(worded(error)))

    for erasure in erasures:
        if erasure.traces is None:
            attempt(partial(_erase_rows, folder, erasure), [erasure])
    traces = {each: each.traces for each in erasures if each.id not in failed and each.traces}
    for competition in Competition.objects.filter(
        slug__in={slug for each in traces.values() for slug in each}
    ):
        own = [each for each in traces if competition.slug in traces[each]]
        keys = [key for each in own for key in traces[each][competition.slug]]
        attempt(partial(files.clear_competition, folder, competition, keys), own)
    attempt(partial(_clear_site, folder), erasures)
    finished = {each.id for each in erasures} - failed
    Erasure.objects.filter(id__in=finished).update(trouble="", finished_at=timezone.now())
    return not failed


def _erase_rows(folder: SiteFolder, erasure: Erasure) -> None:
    # These go first, since their short names are free for new competitions once the rows are gone.
    for competition in competitions_in(target_of(erasure.kind, erasure.number)):
        remove(folder.competitions / competition.slug)
    with transaction.atomic():
        erasure.traces = {}
        if target := target_of(erasure.kind, erasure.number):
            notes.note(folder, "erased", mark_of(target))
            erasure.traces = erase_rows(target)
        RunnerStatus.objects.update(trouble="", jobs=[])
        Erasure.objects.filter(id=erasure.id).update(traces=erasure.traces, trouble="")


def _clear_site(folder: SiteFolder) -> None:
    files.clear_leftovers(folder)
    with connection.wrap_database_errors:
        compact(connection.connection, folder.database.name)
