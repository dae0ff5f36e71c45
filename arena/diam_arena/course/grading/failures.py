"""A bot's failed checks and forfeits in one form, for the terminal, the tables and the pages."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from diam_arena.check import Report
from diam_arena.course.grading.examinees import Examinee
from diam_arena.game.records import Fault
from diam_arena.text import count, one_line

_MOST_KINDS = 5


class Failure(NamedTuple):
    where: str
    """Where the failure showed, like `Forfeited 2 games (crash)`."""
    cause: str
    """The cause, in words that are the same for all students who made this slip."""
    headline: str
    """The cause, and its place in the bot."""
    cure: str
    detail: str
    is_forfeit: bool = False
    """Whether the failure is from a graded game, whose opening the `detail` can then show."""

    @property
    def sentence(self) -> str:
        return self.headline if self.headline.endswith((".", "?", "!")) else f"{self.headline}."


def shown_name(examinee: Examinee) -> str:
    """Return the name to show for a bot that plays under its student's id."""
    return examinee.submission.group or examinee.submission.student


def named(text: str, examinee: Examinee) -> str:
    """Return the referee's `text`, with the student's name in place of the one that it starts with."""
    name = examinee.source.name if examinee.source else ""
    starts = name and text.startswith((f"{name} ", f"{name}:", f"{name},"))
    return shown_name(examinee) + text.removeprefix(name) if starts else text


def check_failures(report: Report, examinee: Examinee) -> list[Failure]:
    failures = []
    for step in report.failures:
        assert step.failure
        failure = replace(step.failure, detail=named(step.failure.detail, examinee), cure="")
        cause, headline = failure.cause or failure.reason, one_line(failure.headline, 300)
        where = f'Failed the check "{step.title}"'
        failures.append(Failure(where, cause, headline, step.failure.cure, failure.explain()))
    return failures


def forfeit_failures(faults: Sequence[Fault], examinee: Examinee) -> list[Failure]:
    """Return one failure for each kind of forfeit, the commonest first."""
    alike = defaultdict(list)
    for fault in faults:
        alike[fault.reason, fault.diagnosis.headline].append(fault)
    failures = []
    for group in sorted(alike.values(), key=len, reverse=True)[:_MOST_KINDS]:
        first = replace(group[0], detail=named(group[0].detail, examinee))
        where, found = f"Forfeited {count(len(group), 'game')} ({first.reason})", first.diagnosis
        headline = one_line(first.headline, 300)
        failures.append(Failure(where, found.cause or first.reason, headline, found.cure, first.detail, True))
    return failures


def distinct_causes(failures: Sequence[Failure]) -> list[Failure]:
    """Return the first failure of each cause, since one slip often fails the check and forfeits games too."""
    first: dict[str, Failure] = {}
    for failure in failures:
        first.setdefault(failure.headline, failure)
    return list(first.values())
