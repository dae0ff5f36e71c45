"""What late work loses."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

from diam_arena.course.rubric.fields import Penalty
from diam_arena.text import count

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class LatePolicy:
    """An assignment's deadline, and what it costs to miss it."""

    deadline: datetime | None
    flat: Penalty
    """The penalty for any lateness. It and `per_day` are never both set."""
    grace: timedelta
    per_day: Penalty
    cap: Penalty | None
    zone: tzinfo | None = None
    """The zone of every time that names none: the assignment's `time_zone`, or else its deadline's."""

    def placed(self, moment: datetime) -> datetime:
        """Return `moment`, in the assignment's zone if it names none itself."""
        return moment.replace(tzinfo=moment.tzinfo or self.zone)

    def written(self, moment: datetime) -> str:
        """Write a moment on the assignment's clock, if both name a zone."""
        return moment_text(moment.astimezone(self.zone) if self.zone and moment.tzinfo else moment)

    @property
    def costs(self) -> bool:
        return bool(self.flat or self.per_day)

    @property
    def goes_by_time(self) -> bool:
        """Whether it matters how late the work is."""
        return bool(self.per_day or (self.flat and self.grace))

    @property
    def description(self) -> str:
        """The policy in sentences, for the handout."""
        deadline = f"The deadline is {moment_text(self.deadline)}." if self.deadline else ""
        return f"{deadline} {self._rule() if self.costs else ''}".strip()

    def _rule(self) -> str:
        work = f"Work that is more than {length_text(self.grace)} late" if self.grace else "Late work"
        if not self.per_day:
            return f"{work} loses {self.flat}."
        after = " after that" if self.grace else ""
        most = "" if self.cap is None else f", and at most {self.cap}"
        return f"{work} loses {self.per_day} for each day or part of a day{after}{most}."

    def charge(self, late_by: timedelta | None, earned: float) -> tuple[float, str]:
        """Return the points to take off late work, and why. `late_by` is None if that is not known."""
        if late_by is None:
            if self.goes_by_time:
                return 0.0, "It is not known how late this is, so nothing is taken off yet."
            return self.flat.on(earned), self._rule()
        fact = f"Handed in {length_text(late_by)} late"
        if self.grace and late_by <= self.grace:
            return 0.0, f"{fact}, within the {length_text(self.grace)} of grace."
        if not self.per_day:
            return self.flat.on(earned), f"{fact}. {self._rule()}"
        days = max(1, math.ceil((late_by - self.grace) / _DAY))
        points = Penalty(self.per_day.share * days, self.per_day.points * days).on(earned)
        most = points if self.cap is None else self.cap.on(earned)
        return min(points, most), f"{fact}, which counts as {count(days, 'day')}. {self._rule()}"


def length_text(length: timedelta) -> str:
    """Write a length like `6 days 2 hours`. Nothing is rounded away, since a minute can cost a day."""
    rest, parts = math.ceil(length.total_seconds()), []
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1)):
        number, rest = divmod(rest, size)
        if number:
            parts.append(count(number, unit))
    return " ".join(parts) or "0 minutes"


def moment_text(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M %Z}".strip()
