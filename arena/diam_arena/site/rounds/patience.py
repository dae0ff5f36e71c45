"""How long a round waits for an entrant: for one build's limit, unless the machine is to blame."""

import time
from collections.abc import Callable, Collection

from diam_arena.engine.executor import JobTimeout
from diam_arena.site.rounds.models import Round
from diam_arena.site.runner.bots import Bots, NoLongerBuildsError
from diam_arena.site.runner.policy import SHORT
from diam_arena.site.runner.snapshots import VersionRow, version_rows
from diam_arena.site.uploads.models import Version


class Patience:
    """One round's patience, which covers both the checks before it begins and the builds after.

    Waiting in a long queue is no fault, so an entrant is passed over only once its work has had a short turn.
    """

    def __init__(self, bots: Bots, clock: Callable[[], float] = time.monotonic) -> None:
        self._bots, self._clock = bots, clock
        self._since: dict[int, tuple[float, float]] = {}
        """When the wait for each entrant began, and the seconds of work that it had had by then."""

    def wait_for(self, round: Round, awaited: Collection[int]) -> None:
        """Note that the round waits for these versions, and pass over those that it has had enough of."""
        if not awaited or round.finished_at:
            return
        enough = list(filter(self._has_had_enough, version_rows(Version.objects.filter(id__in=awaited))))
        if not enough:
            return
        # An entrant's older uploads get no wait of their own.
        older = Version.objects.undecided().filter(
            entrant__in=[each.entrant_id for each in enough], uploaded_at__lte=round.cut_off
        )
        passed = {*(each.id for each in enough), *older.values_list("id", flat=True)}
        unchanged = Round.objects.filter(id=round.id, status=round.status, passed_over=round.passed_over)
        unchanged.update(passed_over=sorted(passed.union(round.passed_over)))
        self._bots.are_changed = True

    def _has_had_enough(self, upload: VersionRow) -> bool:
        queue, limit, now = self._bots.queue, self._bots.build_seconds, self._clock()
        error = queue.error_of((Version, upload.id)) or queue.error_of(upload.key)
        is_its_fault = isinstance(error, JobTimeout | NoLongerBuildsError)
        is_machine = not is_its_fault and bool(error or self._bots.troubles.must_wait(upload.key))
        if is_machine or upload.entrant_id not in self._since:
            self._since[upload.entrant_id] = now, queue.spent[upload.name]
        began, spent = self._since[upload.entrant_id]
        has_had_a_turn = (
            is_its_fault
            or queue.spent[upload.name] - spent >= min(SHORT, limit)
            or any(map(queue.has_had_its_short_turn, ((Version, upload.id), upload.key)))
        )
        return has_had_a_turn and not is_machine and now - began >= limit
