"""Carries erasures out. The caller holds the runner's lock, and no job is running."""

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
    is_whole = True
    for erasure in Erasure.objects.filter(finished_at=None).order_by("id"):
        own = Erasure.objects.filter(id=erasure.id)
        try:
            _carry_out(folder, erasure)
        except Exception as error:
            own.update(trouble=printable(worded(error)))
            is_whole = False
        else:
            own.update(trouble="", finished_at=timezone.now())
    return is_whole


def _carry_out(folder: SiteFolder, erasure: Erasure) -> None:
    if erasure.traces is None:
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
    for competition in Competition.objects.filter(slug__in=erasure.traces):
        files.clear_competition(folder, competition, erasure.traces[competition.slug])
    files.clear_leftovers(folder)
    with connection.wrap_database_errors:
        compact(connection.connection, folder.database.name)
