"""What a grading is to do: who handed in what, and which games follow. Making it runs no bot."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from diam_arena.bots.downloads import source_of
from diam_arena.bots.finding import find_source
from diam_arena.bots.intake import Download, Submission
from diam_arena.bots.source import Confinement, Source
from diam_arena.builds.confinement import is_installed, require_packages
from diam_arena.course.rubric.assignment import PUBLIC_SEED, Assignment, Rung
from diam_arena.course.rubric.overrides import Override
from diam_arena.errors import InputError
from diam_arena.referee.records import GameSpec
from diam_arena.settings import Limits, Settings
from diam_arena.tournaments.games import Contender, Start, both_sides, games_of, starts_for

STAFF_LIMITS = Limits(move_ms=None, start_ms=120_000, memory_bytes=None)


@dataclass(frozen=True)
class Candidate:
    """A submission on its way to a grade. It has a `source`, or a `problem`."""

    submission: Submission
    source: Source | None
    problem: str
    late: bool
    overrides: tuple[Override, ...]


@dataclass(frozen=True)
class Plan:
    assignment: Assignment
    """Without the parts that cannot be graded here."""
    settings: Settings
    candidates: Sequence[Candidate]
    staff: Sequence[Source]
    """One for each rung."""
    starts: Sequence[Start]
    self_grading: bool
    private: Sequence[Path]
    """What no bot may see."""
    notes: Sequence[str]

    def games(self, source: Source, rung: Rung) -> Iterator[GameSpec]:
        """A student's games on one rung. Nothing in them depends on a classmate."""
        staff = self.staff[self.assignment.rungs.index(rung)]
        pairing = both_sides(
            contender(source, self.settings),
            Contender(staff.name, staff.version, STAFF_LIMITS),
            self.settings.players,
        )
        return games_of(pairing, self.starts[: rung.openings], self.settings.max_plies)

    def schedule(self, sources: Iterable[Source]) -> list[GameSpec]:
        rungs = self.assignment.rungs
        return [spec for source in distinct(sources) for rung in rungs for spec in self.games(source, rung)]


def contender(source: Source, settings: Settings) -> Contender:
    return Contender(source.name, source.version, settings.limits())


def make_plan(
    assignment: Assignment,
    download: Download,
    flags: Mapping[str, Any],
    notify: Callable[[str], None],
    *,
    self_grading: bool,
    overrides: Sequence[Override] = (),
    private: Sequence[Path] = (),
    notes: Sequence[str] = (),
    user: int | None = None,
) -> Plan:
    """`flags` are settings as written, and `user` is Confinement's. Raises ArenaError."""
    notes = [*notes, *download.notes]
    flags = {**flags, "skip_unbuildable": True}
    if self_grading:
        assignment = _for_one(assignment, notes)
        flags["seed"] = PUBLIC_SEED
    elif Settings.parse(flags).sandbox != "off":
        flags["sandbox"] = "on"
    settings = assignment.settings(**flags, openings=max((r.openings for r in assignment.rungs), default=1))
    staff = [staff_bot(rung) for rung in assignment.rungs]
    require_packages(assignment.packages)
    candidates = [
        Candidate(
            submission,
            source=found if isinstance(found, Source) else None,
            problem=found if isinstance(found, str) else "",
            late=submission.late,
            overrides=tuple(each for each in overrides if each.id == submission.id),
        )
        for submission, found in _bots(download, staff, Confinement(assignment.packages, user))
    ]
    ids = {submission.id for submission in download.submissions}
    if unknown := sorted({each.id for each in overrides if each.entry is None} - ids):
        notes.append(f"Overrides are set for ids that no submission has: {', '.join(unknown)}.")
    hidden = [*private, *(source.origin for source in staff if source.origin)]
    starts = starts_for(settings, notify)
    return Plan(assignment, settings, candidates, staff, starts, self_grading, hidden, notes)


def _bots(
    download: Download, staff: Sequence[Source], confinement: Confinement
) -> Iterator[tuple[Submission, Source | str]]:
    """Each submission with its bot or its problem. A group's copies are one bot, so that they earn alike."""
    named: dict[tuple[str, str], Source] = {}
    taken = {source.name for source in staff}
    for submission in download.submissions:
        found, name = source_of(submission), submission.group or submission.id
        if isinstance(found, Source):
            key = name, found.digest
            if key not in named:
                while name in taken:
                    name += " (student)"
                taken.add(name)
                named[key] = replace(found, name=name, confinement=confinement)
            found = named[key]
        yield submission, found


def distinct(sources: Iterable[Source]) -> list[Source]:
    """Each bot once, though all the members of a group have it."""
    return list({source.name: source for source in sources}.values())


def _for_one(assignment: Assignment, notes: list[str]) -> Assignment:
    """What is left of an assignment on a student's own machine."""
    for rung in assignment.rungs:
        if rung.bot is None:
            notes.append(f"{rung.name} is the teacher's own bot, so its {rung.points:g} points are left out.")
    if assignment.league and assignment.league.bonus:
        notes.append("The bonus from the class's league is left out.")
    packages = tuple(filter(is_installed, assignment.packages))
    if missing := " ".join(sorted({*assignment.packages} - {*packages})):
        notes.append(f"Some packages that you may use are not installed. For them: pip install {missing}")
    rungs = tuple(rung for rung in assignment.rungs if rung.bot is not None)
    return replace(assignment, rungs=rungs, league=None, packages=packages)


def staff_bot(rung: Rung) -> Source:
    """Raises InputError."""
    if rung.bot is None:
        raise InputError(
            f"The rung {rung.name} has no bot, as in the students' rubric.toml. "
            "Grade a class with the teacher's assignment.toml."
        )
    try:
        return replace(find_source(rung.bot), name=rung.name)
    except InputError as error:
        raise InputError(f"The rung {rung.name}: {error}") from None
