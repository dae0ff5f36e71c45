"""What `league --dry-run` and `match --dry-run` say. It runs no bot, and changes nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from diam_arena.engine.retries import GameTries
from diam_arena.engine.tournament import Tournament
from diam_arena.errors import MachineError
from diam_arena.leagues.contest import require_sandbox
from diam_arena.leagues.planning import LeaguePlan, paired_anew
from diam_arena.leagues.workload import Workload, jobs_for, missing_toolchain
from diam_arena.results.store import RosterRow, Run, Store
from diam_arena.results.store.pairings import Pairings
from diam_arena.settings import Limits
from diam_arena.text import count, printable, span
from diam_arena.tournaments.games import contenders_of

_SAMPLE = 2000


def describe(plan: LeaguePlan, retry: Sequence[str] = ()) -> str:
    """Say which toolchains are missing, how many games are left, and their time. Raises ArenaError."""
    settings, missing = plan.settings, _missing_toolchains(plan)
    sources = [each for each in plan.sources if not (settings.skip_unbuildable and each.name in missing)]
    sources = [each for each in sources if each.name not in plan.left_out(sources)]
    with Store.open_if_there(settings.out) as store:
        tournament = plan.tournament(sources, _Unsaved(store))
        anew = paired_anew(tournament, store)
        roster = tuple(map(RosterRow.of, sources))
        run = Run(plan.kind, settings, roster, retry=tuple(retry), state=tournament.state())
        paired = _walk(tournament, store, run)
        limits = {each.name: each.limits for each in contenders_of(sources, settings)}
        paces, sampled = _paces(store, limits) if store else ({}, 0)
    # Games that are not paired yet are taken to be like those that are.
    left = tournament.length - paired.stored
    scale = left / paired.left if paired.left else 0
    work = replace(paired, left=left, total=paired.total * scale)
    bound = "Up to " if settings.format == "knockout" and left else ""
    lines = [
        *_missing_sandbox(plan),
        *missing.values(),
        *anew,
        bound + work.count_line(f" in {settings.out}"),
    ]
    lines += [
        f"{name} never started. If it starts now, {count(games, 'stored game')} will be played again too."
        for name, games in paired.unstarted.items()
    ]
    if paired.left and paces:
        usual, jobs = fmean(paces.values()), jobs_for(settings)
        seconds = sum(paces.get(name, usual) * games for name, games in paired.games_of.items())
        lines.append(
            f"About {span(seconds * scale / min(jobs, left))} of thinking with {count(jobs, 'job')}, "
            f"judging by {count(sampled, 'stored game')}. Builds and start-ups come on top."
        )
    if paired.left:
        lines.append(work.bound_line(settings))
    return printable("\n".join(lines))


def _missing_sandbox(plan: LeaguePlan) -> Iterator[str]:
    try:
        require_sandbox(plan.settings)
    except MachineError as error:
        yield f"{error} Until then, the {plan.kind} cannot start."


def _missing_toolchains(plan: LeaguePlan) -> dict[str, str]:
    """Say, by entrant, which toolchain is missing and what comes of that."""
    settings = plan.settings
    outcome = (
        "It will be left out." if settings.skip_unbuildable else f"Until then, the {plan.kind} cannot start."
    )
    # A cluster's workers build the bots, and this machine need not be able to.
    sources = () if settings.cluster else plan.sources
    return {each.name: f"{why} {outcome}" for each in sources if (why := missing_toolchain(each, settings))}


class _Unsaved:
    """The store's pairings, with new ones held in memory."""

    def __init__(self, store: Store | None) -> None:
        self._stored = Pairings(store) if store else None
        self._new: dict[str, Any] = {}

    def get(self, key: str, /) -> Any:
        return self._new.get(key) or (self._stored and self._stored.get(key))

    def __setitem__(self, key: str, data: Any, /) -> None:
        self._new[key] = data


def _walk(tournament: Tournament, store: Store | None, run: Run) -> Workload:
    """Count a tournament's games as far as the stored results pair them."""
    work = Workload()
    tries = GameTries(store, run) if store else None
    takes_results = tournament.needs_results and run.kind != "match"
    while games := tournament.next_games():
        for spec in games:
            work.add(spec, tries)
            # An earlier try leads to the same pairings, since those that were played stand.
            if tries and takes_results and (record := tries.record_of(spec.id)):
                tournament.add(spec, record)
    return work


def _paces(store: Store, limits: Mapping[str, Limits]) -> tuple[dict[str, float], int]:
    """Each entrant's seconds a game under these limits in the latest games, and how many games told."""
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
