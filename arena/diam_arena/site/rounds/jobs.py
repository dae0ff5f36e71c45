"""The runner's duty for a competition's rounds: each is frozen at its cut-off, played and tabled."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from diam_arena.engine.tournament import Tournament
from diam_arena.files import replacing
from diam_arena.game.records import BotKey, GameRecord
from diam_arena.report.page.formats import format_data
from diam_arena.report.page.headline import headline
from diam_arena.report.results import read_tables
from diam_arena.results.store import Run, Store
from diam_arena.results.store.outcomes import scheduled
from diam_arena.results.store.pairings import Pairings
from diam_arena.results.tables import Standing
from diam_arena.settings import Settings
from diam_arena.site.competitions.models import Competition
from diam_arena.site.rounds.freezing import freeze
from diam_arena.site.rounds.models import Round, RoundEntry, RoundSummary
from diam_arena.site.rounds.openings import Made, make_openings
from diam_arena.site.rounds.patience import Patience
from diam_arena.site.rounds.rules import continue_series
from diam_arena.site.runner.bots import Bots
from diam_arena.site.runner.duty import Duty
from diam_arena.site.runner.playing import Playing, roster_of
from diam_arena.site.runner.snapshots import Rules, VersionRow, version_rows
from diam_arena.site.uploads.models import Version
from diam_arena.tournaments.draws import Draws
from diam_arena.tournaments.endless import Readiness
from diam_arena.tournaments.field import Field
from diam_arena.tournaments.games import starts_for
from diam_arena.tournaments.knockout import Knockout
from diam_arena.tournaments.round_robin import RoundRobin
from diam_arena.tournaments.swiss import Swiss

Status = Round.Status
_PROGRESS_EVERY = 2.0


class RoundOutcome(NamedTuple):
    rows: list[Standing]
    games: int
    summary: dict[str, Any]


NO_RESULTS = RoundOutcome([], 0, {"headline": ["Fewer than two entrants could play, so it has no games", ""]})


def read_results(folder: Path, *, for_a_show: bool) -> RoundOutcome:
    """Read a round's tables from its results folder. It may take a while, and any thread may call it."""
    points: dict[str, dict[str, float]] = {}

    def note(_: str, record: GameRecord) -> None:
        points[record.id] = {
            name: record.scores[team] for name, team in zip(record.seats, record.teams, strict=True)
        }

    with Store.open(folder) as store:
        tables = read_tables(store, note if for_a_show else None).tables
    summary = format_data(tables, "league", None, True)
    heading, line = headline(tables, None, True)
    # On the site, "the final" and "Round 2" mean something else.
    if (
        tables.format == "knockout"
        and not for_a_show
        and any(row.wins or row.draws for row in tables.standings)
    ):
        heading = f"{tables.standings[0].bot} wins"
    summary["headline"] = heading, line
    for number, stage in enumerate(summary["rounds"] if tables.format == "swiss" else (), 1):
        stage["title"] = f"Swiss round {number}"
    for meeting in (meeting for each in summary["rounds"] for meeting in each["meetings"]):
        played = meeting.pop("played", ())
        if for_a_show:
            meeting["games"] = [
                {"id": game, "points": [points[game][side["name"]] for side in meeting["sides"]]}
                for game in played
            ]
    return RoundOutcome(tables.standings, tables.games, summary)


@transaction.atomic
def write_results(round: Round, field: list[VersionRow], results: RoundOutcome) -> None:
    """Copy a round's tables to the database, unless it was cancelled meanwhile or its field changed."""
    now = Round.objects.get(id=round.id)
    if (now.status, now.passed_over, now.retries) != (Round.Status.PLAYING, round.passed_over, round.retries):
        return
    if [each.id for each in field_of(now)] != [each.id for each in field]:
        return
    now.status, now.awaited, now.finished_at = Round.Status.FINISHED, [], timezone.now()
    now.games = now.length = results.games
    now.run = len(now.retries) + 1
    now.save()
    rows = {row.bot: row for row in results.rows}
    entries = [
        each for each in round.entries.select_related("entrant", "version") if each.entrant.key in rows
    ]
    for entry in entries:
        entry.rank, entry.figures = rows[entry.entrant.key].rank, asdict(rows[entry.entrant.key])
        entry.digest = entry.version.digest
    RoundEntry.objects.bulk_update(entries, ["rank", "figures", "digest"], batch_size=200)
    RoundSummary.objects.update_or_create(round=round, defaults={"data": results.summary})


class RoundDuty(Duty):
    """Plays a competition's rounds before its ladder, one at a time in the order of their cut-offs."""

    def __init__(self, bots: Bots, competition: Competition, log: Callable[[str], None]) -> None:
        self._bots, self._competition, self._log = bots, competition, log
        self._sitting: _Sitting | None = None
        self._patience: dict[int, Patience] = {}

    def refresh(self) -> None:
        self._competition.refresh_from_db()
        continue_series(self._competition)
        round = self._next()
        self._patience = {round.id: self._patience.get(round.id) or Patience(self._bots)} if round else {}
        if round and round.status == Status.PLANNED:
            awaited = freeze(round)
            self._patience[round.id].wait_for(round, awaited)
            is_held = Version.objects.filter(id__in=awaited).exclude(detail="").exists()
            _wait_for(self._bots, round, awaited, is_stuck=is_held)
            round = None if awaited else self._competition.rounds.filter(id=round.id).first()
        field = field_of(round) if round else []
        if self._sitting and not self._sitting.is_for(round, field):
            self.close()
        if round and not self._sitting:
            self._sitting = _Sitting(self._bots, round, field, self._log)
        if round and self._sitting:
            self._patience[round.id].wait_for(round, self._sitting.unready)

    def _next(self) -> Round | None:
        unfinished = self._competition.rounds.filter(status__in=(Status.PLANNED, Status.PLAYING))
        due = unfinished.filter(cut_off__lte=timezone.now()).exclude(qualifier__in=unfinished)
        # Games that are played again come last, since nobody can let those go on without a bot.
        return min(due, key=lambda each: (bool(each.retries), each.status == Status.PLANNED), default=None)

    def step(self) -> str:
        if not (sitting := self._sitting):
            return ""
        if results := sitting.step():
            write_results(sitting.round, sitting.field, results)
            self.close()
            self._bots.are_changed = True
        elif sitting.unfit:
            self._bots.in_round.discard(self._competition.slug)
            return ""
        else:
            self._bots.in_round.add(self._competition.slug)
        return f"playing {sitting.round.name} of {self._competition.title}"

    def bots_in_use(self) -> Iterator[BotKey]:
        return (each.key for each in (self._sitting.field if self._sitting else ()))

    def close(self) -> None:
        self._bots.in_round.discard(self._competition.slug)
        if sitting := self._sitting:
            self._sitting = None
            self._bots.troubles.clear((RoundDuty, "waits", sitting.round.id))
            sitting.resources.close()


def field_of(round: Round) -> list[VersionRow]:
    """Return the versions that play in a round, in the order of their seeds.

    Until the round has a table, it leaves out whoever is disqualified just now. From then on its field stays.
    """
    entries = round.entries.exclude(version__in=round.passed_over)
    entries = (
        entries.exclude(rank=None) if round.finished_at else entries.filter(entrant__disqualified_for="")
    )
    seeds = dict(entries.values_list("version", "seed"))
    frozen = version_rows(Version.objects.filter(entries__round=round))
    return sorted((each for each in frozen if each.id in seeds), key=lambda each: seeds[each.id])


def _wait_for(bots: Bots, round: Round, versions: list[int], *, is_stuck: bool) -> None:
    """Note what a round waits for. Nobody forfeits for the machine's trouble: an organiser is asked."""
    if versions != round.awaited:
        round.awaited = versions
        Round.objects.filter(id=round.id).update(awaited=versions)
    about = RoundDuty, "waits", round.id
    if is_stuck:
        text = "waits for a bot that cannot be checked or run. Mend that, or choose on its page to go on."
        bots.troubles.note(about, f"{round.name} of {round.competition.slug} {text}")
    else:
        bots.troubles.clear(about)


class _Sitting:
    """Plays one frozen round. A later one for the same round goes on from the games that are stored."""

    def __init__(self, bots: Bots, round: Round, field: list[VersionRow], log: Callable[[str], None]) -> None:
        self.round, self.field, self._bots, self._log = round, field, bots, log
        self.resources = ExitStack()
        self.unfit: set[int] = set()
        """The versions that cannot be run just now."""
        competition = round.competition
        self._folder = bots.folder.round(competition.slug, round.number)
        own = {"format": round.format, "openings": round.openings, "seed": round.seed}
        given = Rules.of(competition, round.rules).settings.given
        given = {name: value for name, value in given.items() if name != "anchor"}
        self._settings = Settings.parse(given | own | {"title": f"{competition.title}: {round.name}"})
        self._making: Future[Made] | None = None
        self._playing: Playing | None = None
        self._reading: Future[RoundOutcome] | None = None
        self._noted_at = 0.0

    @property
    def unready(self) -> list[int]:
        """The versions that keep the games from beginning, since they are unfit or are being built."""
        return [] if self._playing else [each.id for each in self.field if self._bots.is_away(each.key)]

    def is_for(self, round: Round | None, field: list[VersionRow]) -> bool:
        own = self.round.id, self.round.retries, self.round.passed_over, self.field
        return round is not None and (round.id, round.retries, round.passed_over, field) == own

    def step(self) -> RoundOutcome | None:
        """Do what can be done, and return the results once the round is over."""
        if len(self.field) < 2:
            return NO_RESULTS
        if self._reading:
            return self._reading.result() if self._reading.done() else None
        if self._playing:
            self._play(self._playing)
        # Both are begun at once.
        elif all([self._has_openings(), self._are_ready()]):
            self._playing = self._open()
            self._bots.wake.set()
        return None

    def _has_openings(self) -> bool:
        round = self.round
        if round.book is None and not self._making:
            books = round.competition.rounds.values_list("book", flat=True)
            earlier = [opening for book in books for opening in book or ()]
            work = partial(make_openings, self._settings, self._openings_wanted(), earlier)
            self._making = self._bots.in_background(work)
        if round.book is None and self._making and self._making.done():
            round.book, round.book_size = self._making.result()
            Round.objects.filter(id=round.id).update(book=round.book, book_size=round.book_size)
        return round.book is not None

    def _openings_wanted(self) -> int:
        settings, stages = self._settings, (len(self.field) - 1).bit_length()
        if self.round.format == Round.Format.ROUND_ROBIN:
            return settings.openings
        return stages * (settings.openings + settings.tie_breaks * (settings.format == "knockout"))

    def _are_ready(self) -> bool:
        states = {each.id: self._bots.ready(each, self._settings) for each in self.field}
        ready = {version for version, state in states.items() if state is Readiness.READY}
        self.unfit = self.unfit - ready | {each for each, state in states.items() if state is Readiness.UNFIT}
        _wait_for(self._bots, self.round, sorted(self.unfit), is_stuck=bool(self.unfit))
        return len(ready) == len(states)

    def _open(self) -> Playing:
        round, settings = self.round, self._settings
        store = self.resources.enter_context(Store.open_to_write(self._folder))
        if round.book:
            with replacing(book := self._folder / "openings.txt") as file:
                file.writelines(" ".join(opening) + "\n" for opening in round.book)
            settings = Settings.parse({**settings.given, "book": str(book)})
        roster, number = roster_of(self._bots.folder, self.field), len(round.retries) + 1
        run = Run("league", settings.for_contest(), roster, retry=(*round.retries[-1:],), number=number)
        # The tournament gives every game again, and the stored ones are not played.
        store.save_run(run, voided=scheduled(store, run.number))
        playing = Playing(
            self._bots, store, run, self._tournament(settings, store), self._log, secret=round.seed
        )
        self.resources.callback(playing.close)
        return playing

    def _tournament(self, settings: Settings, store: Store) -> Tournament:
        contenders = [each.contender(settings) for each in self.field]
        if self.round.format == Round.Format.ROUND_ROBIN:
            return RoundRobin(contenders, starts_for(settings, lambda _: None), settings)
        if self.round.format == Round.Format.SWISS:
            return Swiss(Field(contenders, settings), Draws(settings), Pairings(store))
        # No pairing is kept, so whoever wins a meeting that is played again goes through.
        return Knockout(Field(contenders, settings), Draws(settings), {})

    def _play(self, playing: Playing) -> None:
        runner = playing.runner
        if playing.step():
            self._bots.wake.set()
        if runner.is_over:
            work = partial(read_results, self._folder, for_a_show=self.round.is_final)
            self._reading = self._bots.in_background(work)
        elif not self.round.finished_at and time.monotonic() > self._noted_at + _PROGRESS_EVERY:
            self._noted_at = time.monotonic()
            Round.objects.filter(id=self.round.id).update(games=runner.done, length=runner.tournament.length)
