"""The sentences that go with a run's tables, wherever those are shown."""

from collections.abc import Iterator

from diam_arena.results.store import Run
from diam_arena.results.tables import Tables
from diam_arena.text import count, span

_LONG_WAIT_MS = 1000
_LARGE_SHARE_WAITED = 0.1
_MEANINGS = {
    "rating": "rating (Elo), which allows for the strength of each bot's opponents",
    "Buchholz": "Buchholz (the opponents' points)",
    "Sonneborn-Berger": "Sonneborn-Berger (SB: each point won, times that opponent's points)",
}


def ranking_rule(tables: Tables) -> str:
    return f"Ranked by {', then '.join(_MEANINGS.get(each, each) for each in tables.ranked_by)}."


def notes(tables: Tables, run: Run, scheduled: int, *, public: bool = False) -> list[str]:
    """The sentences under a run's tables, but for those on ties, which `tables` has.

    If `public`, they hold no path and nothing from a bot's files.
    """
    left_out = [f"{name} was left out.{'' if public else f' {why}'}" for name, why in run.skipped.items()]
    return [
        *_unfinished(tables, run, scheduled),
        *_on_the_format(tables, run),
        *left_out,
        *(f"{row.name} is commit {row.commit[:10]}." for row in run.roster if row.commit),
        *_attached(run),
        *_same_side(tables, run),
        *_busy_machine(tables),
        *tables.ratings.warnings,
    ]


def _unfinished(tables: Tables, run: Run, scheduled: int) -> Iterator[str]:
    if tables.games >= scheduled:
        return
    bound = "at most " if tables.format == "knockout" else ""
    text = f"Unfinished: these tables hold {tables.games:,} of {bound}{count(scheduled, 'game')}."
    games = [row.games for row in tables.standings]
    if run.kind == "league" and tables.ranked_by[0] == "points" and min(games) < max(games):
        text += f" Bots have played from {min(games):,} to {max(games):,}, so compare their points with care."
    yield text


def _on_the_format(tables: Tables, run: Run) -> Iterator[str]:
    state = run.state
    if tables.format == "gauntlet":
        whose = "one bot's" if len(state["gauntlet"]) == 1 else f"{len(state['gauntlet'])} bots'"
        yield f"A gauntlet: these tables hold {whose} games. Without --gauntlet they hold the whole league."
    if any(row.byes for row in tables.standings):
        yield f"A bye is worth {count(state['meeting_games'], 'point')}, like a meeting with every game won."
    if tables.format == "knockout" and not state["most_extra"]:
        yield "The better seed wins a tied meeting."
    elif tables.format == "knockout":
        yield (
            f"A tied meeting goes on, for up to {count(state['most_extra'], 'more opening')}. "
            "If it is still tied, the better seed wins."
        )
    if tables.format == "ladder" and (over := tables.games - state["budget"]) > 0:
        yield f"The budget was spent, so late entrants were given {count(over, 'game')} beyond it."


def _attached(run: Run) -> Iterator[str]:
    if attached := [entrant.name for entrant in run.roster if entrant.is_attached]:
        yield f"Attached, so neither sandboxed nor suspended: {', '.join(attached)}."


def _same_side(tables: Tables, run: Run) -> Iterator[str]:
    if not tables.same_side_pairs:
        return
    text = (
        f"Each opening is played twice, with the bots swapped. {tables.same_side_pairs:,} of "
        f"{count(tables.pairs, 'such pair')} went to the same side of the board both times."
    )
    if 2 * tables.same_side_pairs > tables.pairs and run.settings.book.strip().lower() != "deep":
        text += (
            " There the opening may have counted for more than the bots. "
            "Try --book deep, whose openings have no early forced win."
        )
    yield text


def _busy_machine(tables: Tables) -> Iterator[str]:
    waited, whole = tables.waited_ms, tables.waited_ms + tables.moves_ms
    if waited > _LONG_WAIT_MS and waited > _LARGE_SHARE_WAITED * whole:
        yield (
            f"The machine was busy: bots waited {span(waited / 1000)} for a core, {waited / whole:.0%} of "
            "the time that their moves took. They were not charged for it, but a bot that watches the clock "
            "got less done. Close other programs, or lower --jobs."
        )
