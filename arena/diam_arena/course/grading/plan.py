"""What a grading is to do: who handed in what, and which games follow. Making it runs no bot."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from diam_arena.bots.builds.confinement import is_installed, require_packages
from diam_arena.bots.builds.library_rules import LibraryRule, kept_to
from diam_arena.bots.finding import find_source
from diam_arena.bots.source import Confinement, Source
from diam_arena.course.grading.examinees import Examinee, Roster, examinees_of
from diam_arena.course.rubric.assignment import PUBLIC_SEED, Assignment, Rung
from diam_arena.course.rubric.marks import Marks
from diam_arena.course.rubric.overrides import Override
from diam_arena.engine.executor import Executor
from diam_arena.errors import InputError
from diam_arena.game.records import GameSpec
from diam_arena.settings import Limits, Settings
from diam_arena.submissions import Download, Submission
from diam_arena.submissions.sources import bot_of
from diam_arena.text import one_line
from diam_arena.tournaments.games import Contender, GameStart, both_sides, games_of, starts_for

STAFF_LIMITS = Limits(move_ms=None, start_ms=120_000, memory_bytes=None)
"""The limits of the rungs' bots. Game ids depend on these, so they never change."""

NAME_TAKEN = " (student)"
"""What is added to the name of a student's bot while another bot has that name."""


@dataclass(frozen=True)
class Plan:
    assignment: Assignment
    """The assignment, without the parts that cannot be graded here."""
    settings: Settings
    examinees: Sequence[Examinee]
    staff: Sequence[Source]
    """Each rung's bot."""
    starts: Sequence[GameStart]
    self_grading: bool
    private: Sequence[Path]
    """The files and folders that no bot may see."""
    notes: Sequence[str]
    has_rubric_file: bool = True
    """Whether the rubric is from a file. If not, it is the default one, and the students have no copy."""
    only: frozenset[str] = frozenset()
    """The ids to grade. It is empty when everyone is graded."""
    retry: frozenset[str] = frozenset()
    """The ids whose check and games are done again."""
    hides_games: bool = False
    """Whether feedback leaves the lost games out, since work may yet come that could use their openings."""
    executor: Executor | None = None
    """An executor that is open already, and is used in place of what the settings ask for."""

    @property
    def wanted(self) -> list[Examinee]:
        """Those who get a grade this time."""
        return [each for each in self.examinees if not self.only or {each.id, each.shares} & self.only]

    @property
    def submitted(self) -> list[Examinee]:
        """Those whom a download or a replacement names, without partners and the gradebook's other rows."""
        return [each for each in self.examinees if not each.row]

    @property
    def authors(self) -> list[Examinee]:
        """Those who have work of their own."""
        return [each for each in self.examinees if not (each.shares or each.has_sent_nothing)]

    def games(self, source: Source, rung: Rung) -> Iterator[GameSpec]:
        """Yield a student's games on one rung. Nothing in them depends on a classmate."""
        staff = self.staff[self.assignment.rungs.index(rung)]
        pairing = both_sides(
            contender(source, self.settings),
            Contender(staff.name, staff.version, STAFF_LIMITS),
            self.settings.players,
        )
        for spec in games_of(pairing, self.starts[: rung.openings], self.settings.max_plies):
            # The rung's patience only tells a hang, and so is no part of the id.
            seats = zip(spec.seats, spec.limits, strict=True)
            yield replace(
                spec, limits=tuple(rung_limits(rung) if n == rung.name else own for n, own in seats)
            )

    def schedule(self, sources: Iterable[Source]) -> list[GameSpec]:
        rungs = self.assignment.rungs
        return [spec for source in distinct(sources) for rung in rungs for spec in self.games(source, rung)]


def rung_limits(rung: Rung) -> Limits:
    if not rung.is_private:
        return STAFF_LIMITS
    return replace(STAFF_LIMITS, move_ms=rung.patience_ms, start_ms=2 * rung.patience_ms)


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
    marks: Marks | None = None,
    roster: Roster | None = None,
    private: Sequence[Path] = (),
    notes: Sequence[str] = (),
    user: int | None = None,
) -> Plan:
    """Work out who is graded, and against what.

    `flags` are settings as written, and `user` is Confinement's. Raises ArenaError.

    Without `marks`, the items that the teacher marks are left out.
    """
    notes = [*notes, *download.notes]
    flags = {**flags, "skip_unbuildable": True}
    if marks is None:
        notes += [
            f"The {i.points:g} points for {i.name} are the teacher's to give." for i in assignment.marked
        ]
        assignment = replace(assignment, marked=())
    if self_grading:
        assignment = _for_one(assignment, notes)
        flags["seed"] = PUBLIC_SEED
    settings = assignment.settings(**flags, openings=max((r.openings for r in assignment.rungs), default=1))
    # A student's own build is sealed as the class's will be, but they need not have the sandbox.
    settings = replace(settings, contest=True) if self_grading else settings.for_contest()
    staff = [staff_bot(rung) for rung in assignment.rungs]
    require_packages(assignment.packages)
    bots, fallback_bots = _bots(download, staff, Confinement(assignment.packages, user), assignment.libraries)
    examinees = examinees_of(bots, fallback_bots, assignment.late, overrides, marks or {}, roster, notes)
    hidden = [*private, *(source.origin for source in staff if source.origin)]
    starts = starts_for(settings, notify)
    return Plan(assignment, settings, examinees, staff, starts, self_grading, hidden, notes)


def narrowed(plan: Plan, only: Iterable[str], retry: Iterable[str]) -> Plan:
    """Return `plan` with the values of --only and --retry. Raises InputError."""
    only, retry = frozenset(map(one_line, only)), frozenset(map(one_line, retry))
    names = {each.id: each.submission.student for each in plan.examinees}
    for flag, keys in (("--only", only), ("--retry", retry)):
        for key in sorted(keys - names.keys()):
            near = [
                f"{name} is {other}" for other, name in names.items() if key.casefold() in name.casefold()
            ]
            hint = f"{'; '.join(near[:3])}." if near else "The ids are in the first column of grades.csv."
            raise InputError(f'{flag} "{key}": no submission has this id.', hint)
    # The new games count for all who have that bot, such as a group's members, so all get new rows.
    bots = {bot.name for each in plan.examinees if each.id in retry for bot in each.sources}
    retry |= {each.id for each in plan.examinees if any(bot.name in bots for bot in each.sources)}
    return replace(plan, only=only and only | retry, retry=retry)


def _bots(
    download: Download, staff: Sequence[Source], confinement: Confinement, libraries: LibraryRule | None
) -> tuple[list[tuple[Submission, Source | str]], dict[str, list[Source | str]]]:
    """Return each submission with its bot or its problem, and the same for its fallbacks, by id.

    A group's copies are one bot, so that they earn alike. A fallback plays under the name that it would
    have had alone, and so in the very same games.
    """
    named: dict[tuple[str, str], Source] = {}
    rungs = {source.name for source in staff}
    taken = {*rungs}

    def entered(submission: Submission, work: Submission, in_use: set[str]) -> Source | str:
        found, name = bot_of(work), submission.group or submission.former_id or submission.id
        if not isinstance(found, Source):
            return found
        key = name, found.digest
        if key not in named:
            while name in in_use:
                name += NAME_TAKEN
            taken.add(name)
            named[key] = kept_to(replace(found, name=name, confinement=confinement), libraries)
        return named[key]

    bots = [(each, entered(each, each, taken)) for each in download.submissions]
    return bots, {s.id: [entered(s, work, rungs) for work in s.fallbacks] for s in download.submissions}


def distinct(sources: Iterable[Source]) -> list[Source]:
    """Return each bot once, though all the members of a group have it."""
    return list({source.key: source for source in sources}.values())


def bots_of(examinees: Iterable[Examinee]) -> list[Source]:
    return distinct(source for each in examinees for source in each.sources)


def _for_one(assignment: Assignment, notes: list[str]) -> Assignment:
    """Return what is left of an assignment on a student's own machine."""
    for rung in assignment.rungs:
        if rung.bot is None:
            notes.append(f"{rung.name} is the teacher's own bot, so its {rung.points:g} points are left out.")
    if assignment.league and assignment.league.bonus:
        notes.append("The bonus from the class's league is left out.")
    packages = installed_packages(assignment.packages, notes.append)
    rungs = tuple(rung for rung in assignment.rungs if rung.bot is not None)
    return replace(assignment, rungs=rungs, league=None, packages=packages)


def installed_packages(allowed: Sequence[str], notify: Callable[[str], None]) -> tuple[str, ...]:
    """Return the allowed packages that are installed, since a student need not have them all."""
    packages = tuple(filter(is_installed, allowed))
    if missing := " ".join(sorted({*allowed} - {*packages})):
        notify(f"Some packages that you may use are not installed. For them: pip install {missing}")
    return packages


def staff_bot(rung: Rung) -> Source:
    """Return the rung's bot, under the rung's name. Raises InputError."""
    if rung.bot is None:
        raise InputError(
            f"The rung {rung.name} has no bot, as in the students' rubric.toml.",
            "Grade a class with the teacher's assignment.toml.",
        )
    try:
        return replace(find_source(rung.bot), name=rung.name)
    except InputError as error:
        raise InputError(f"The rung {rung.name}: {error.cause}", error.cure) from None
