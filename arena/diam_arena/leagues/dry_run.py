"""What `league --dry-run` and `match --dry-run` say. It runs no bot, and changes nothing."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from statistics import fmean
from typing import Any

from diam_arena.bots.builds.builder import Builder
from diam_arena.bots.builds.toolchains import MissingToolchainError
from diam_arena.engine.retries import tries_named
from diam_arena.engine.tournament import Tournament
from diam_arena.errors import MachineError
from diam_arena.game.records import GameSpec
from diam_arena.leagues.planning import LeaguePlan
from diam_arena.results.store import STORE_NAME, RosterRow, Run, Store
from diam_arena.results.store.pairings import Pairings
from diam_arena.results.store.search import latest_tries, never_started
from diam_arena.settings import Limits
from diam_arena.system.sandbox import choose_sandbox
from diam_arena.text import count, printable, span
from diam_arena.tournaments.games import contenders_of
from diam_arena.tournaments.workload import NO_BOUND, Workload, jobs_for

_SAMPLE = 2000


def describe(plan: LeaguePlan, retry: Sequence[str] = ()) -> str:
    """Missing toolchains, the number of games, how many are stored, and the time. Raises ArenaError."""
    out, missing = plan.settings.out, _missing_toolchains(plan)
    sources = [
        each for each in plan.lineup.sources if not (plan.settings.skip_unbuildable and each.name in missing)
    ]
    sources = [each for each in sources if each.name not in plan.left_out(sources)]
    with ExitStack() as resources:
        store = resources.enter_context(Store.open(out)) if (out / STORE_NAME).exists() else None
        tournament = plan.tournament(sources, _Unsaved(store))
        roster = tuple(map(RosterRow.of, sources))
        run = Run(plan.kind, plan.settings, roster, retry=tuple(retry), state=tournament.state())
        walk = _Walk(
            tournament, store, tries_named(store, run) if store else (), takes_results=plan.kind != "match"
        )
        work = Workload.of(walk)
        limits = {each.name: each.limits for each in contenders_of(sources, plan.settings)}
        paces, sampled = _paces(store, limits) if store else ({}, 0)
    total, left = tournament.length, tournament.length - walk.stored
    bound = "Up to " if plan.settings.format == "knockout" and left else ""
    lines = [
        *_missing_sandbox(plan),
        *missing.values(),
        f"{bound}{count(total, 'game')}: {walk.stored:,} already stored in {out}, {left:,} to play.",
    ]
    lines += [
        f"{name} never started. If it starts now, {count(games, 'stored game')} will be played again too."
        for name, games in walk.unstarted.items()
    ]
    if work.games:
        # Games that are not paired yet are taken to be like those that are.
        scale, jobs = left / work.games, jobs_for(plan.settings)
        if paces:
            usual = fmean(paces.values())
            seconds = sum(paces.get(name, usual) * games for name, games in walk.games_of.items())
            lines.append(
                f"About {span(seconds * scale / min(jobs, left))} of thinking with {count(jobs, 'job')}, "
                f"judging by {count(sampled, 'stored game')}. Builds and start-ups come on top."
            )
        lines.append(
            f"At most {span(Workload(left, work.total * scale, work.longest).seconds(jobs))} with "
            f"{count(jobs, 'job')}, builds aside, if every game goes to the ply limit and every bot uses "
            "all its time. Expect far less."
            if work.is_bounded
            else NO_BOUND
        )
    return printable("\n".join(lines))


def _missing_sandbox(plan: LeaguePlan) -> Iterator[str]:
    try:
        if plan.settings.sandbox == "on" and not plan.settings.cluster:
            choose_sandbox("on", [], lambda _: None)
    except MachineError as error:
        yield f"{error} Until then, the {plan.kind} cannot start."


def _missing_toolchains(plan: LeaguePlan) -> dict[str, str]:
    settings, missing = plan.settings, {}
    builder = Builder(None, lambda _: None, settings.build_time, settings.offline)
    # A cluster's workers build the bots, and this machine need not be able to.
    for source in () if settings.cluster else plan.lineup.sources:
        try:
            builder.require(source)
        except MissingToolchainError as error:
            outcome = (
                "It will be left out."
                if settings.skip_unbuildable
                else f"Until then, the {plan.kind} cannot start."
            )
            missing[source.name] = f"{error} {outcome}"
    return missing


class _Unsaved:
    """The store's pairings, with new ones held in memory."""

    def __init__(self, store: Store | None) -> None:
        self._stored = Pairings(store) if store and store.has_table("pairings") else None
        self._new: dict[str, Any] = {}

    def get(self, key: str, /) -> Any:
        return self._new.get(key) or (self._stored and self._stored.get(key))

    def __setitem__(self, key: str, data: Any, /) -> None:
        self._new[key] = data


class _Walk:
    """Goes through a tournament as far as the stored results take it, and yields the missing games."""

    def __init__(
        self, tournament: Tournament, store: Store | None, retried: Collection[str], *, takes_results: bool
    ) -> None:
        self.stored = 0
        self.games_of: Counter[str] = Counter()
        """By entrant: its missing games."""
        self.unstarted: Counter[str] = Counter()
        """By entrant: the stored games that it lost in a run in which it never started."""
        self._tournament, self._store, self._retried = tournament, store, retried
        self._takes_results = takes_results and tournament.needs_results

    def __iter__(self) -> Iterator[GameSpec]:
        store = self._store
        latest = latest_tries(store) if store else {}
        unstarted = never_started(store, store.run_number + 1) if store else {}
        while games := self._tournament.next_games():
            for spec in games:
                game_id = latest.get(spec.id, spec.id)
                is_stored = bool(store and store.has(game_id))
                if is_stored and game_id not in self._retried:
                    self.stored += 1
                    self.unstarted.update(unstarted.get(game_id, ()))
                else:
                    self.games_of.update(set(spec.seats))
                    yield spec
                # An earlier try leads to the same pairings, since those that were played stand.
                if store and is_stored and self._takes_results and (record := store.get(game_id)):
                    self._tournament.add(spec, record)


def _paces(store: Store, limits: Mapping[str, Limits]) -> tuple[dict[str, float], int]:
    """By entrant: its seconds a game under these limits, in the latest games. Also how many games told."""
    seconds: dict[str, list[float]] = {}
    sampled = 0
    for record in store.records("games ORDER BY number DESC LIMIT ?", _SAMPLE):
        seats = zip(record.seats, record.limits or (), strict=False)
        alike = {name for name, own in seats if limits.get(name) == own}
        sampled += bool(alike)
        for name, used in record.seconds_by_bot().items():
            if name in alike:
                seconds.setdefault(name, []).append(used)
    return {name: fmean(each) for name, each in seconds.items()}, sampled
