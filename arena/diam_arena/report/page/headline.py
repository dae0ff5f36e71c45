"""What the report says first: who leads, by the measure that its format ranks by."""

from diam_arena.results.match_score import MatchScore
from diam_arena.results.tables import Scoreline, Standing, Tables
from diam_arena.text import count


def headline(tables: Tables, match: MatchScore | None, finished: bool) -> tuple[str, str]:
    """A heading, and a line to go under it."""
    if not tables.games:
        return "No games yet", ""
    if match:
        score = tables.crosstable[match.bot, match.rival]
        return match.conclusion(finished).removesuffix("."), f"{match.bot}: {_record(score)}."
    if not any(row.wins or row.draws for row in tables.standings):
        return "No bot has scored", "Every game was forfeited by both sides."
    if tables.format == "knockout":
        return _knockout(tables)
    if len({versus.bot for versus in tables.gauntlet}) == 1:
        return _gauntlet(tables)
    leaders = [row for row in tables.standings if row.rank == 1]
    by_rating = tables.ranked_by[0] == "rating"
    if len(leaders) > 1:
        noun = "team" if tables.teams else "bot"
        who = count(len(leaders), noun) if leaders[2:] else f"{leaders[0].bot} and {leaders[1].bot}"
        level = "They have the same rating" if by_rating else f"Each has {_points(leaders[0].points)}"
        return f"{who} share first place", f"{level}, and no tie-break parts them."
    first, second = tables.standings[:2]
    verb = ("tops the ladder" if tables.format == "ladder" else "tops the table") if finished else "leads"
    lead = _lead_in_rating(first, second) if by_rating else _lead_in_points(first, second)
    met = tables.crosstable.get((first.bot, second.bot))
    return f"{first.bot} {verb}", lead + (f" Head to head: {_record(met)}." if met else "")


def _lead_in_points(first: Standing, second: Standing) -> str:
    gap = first.points - second.points
    lead = f"{gap:,g} ahead of {second.bot}" if gap else f"ahead of {second.bot} on {first.tie_break}"
    return f"{_points(first.points)} from {count(first.games, 'game')}, {lead}."


def _lead_in_rating(first: Standing, second: Standing) -> str:
    if first.elo is None or second.elo is None or first.elo_low is None or second.elo_high is None:
        return f"It has played {count(first.games, 'game')}."
    doubt = " Their intervals overlap." if first.elo_low < second.elo_high else ""
    return f"It is rated {first.elo - second.elo:.0f} Elo above {second.bot}.{doubt}"


def _gauntlet(tables: Tables) -> tuple[str, str]:
    row = next(row for row in tables.standings if row.bot == tables.gauntlet[0].bot)
    score = Scoreline(row.games, row.wins, row.draws)
    opponents = count(len(tables.gauntlet), "opponent")
    return (
        f"{row.bot} takes {score.points:,g} of {_points(score.games)} from {opponents}",
        f"{_record(score)}. By rating it is number {row.rank} of {len(tables.standings)}.",
    )


def _knockout(tables: Tables) -> tuple[str, str]:
    final = next((meeting for meeting in tables.rounds[-1].meetings if not meeting.for_third), None)
    if final is None or final.winner is None:
        stage = next(each for each in reversed(tables.rounds) if each.meetings)
        return f"The knockout has reached the {stage.name.lower()}", ""
    won = final.sides.index(final.winner)
    score = f"{final.points[won]:g} to {final.points[1 - won]:g} against {final.sides[1 - won]}."
    return f"{final.winner} wins the final", f"{score} {final.settled or ''}".rstrip()


def _points(points: float) -> str:
    return f"{points:,.1f}".removesuffix(".0") + (" point" if points == 1 else " points")


def _record(score: Scoreline) -> str:
    return f"{score.wins:,} won, {score.draws:,} drawn, {score.losses:,} lost"
