"""The tables as text, for the terminal and as Markdown."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

from diam_arena.report.debug_command import debug_commands
from diam_arena.report.notes import notes, ranking_rule
from diam_arena.report.spreadsheets import cross_rows, plain, score_cells
from diam_arena.results.match_score import MatchScore
from diam_arena.results.store import Run
from diam_arena.results.store.logs import log_path
from diam_arena.results.tables import Forfeits, Meeting, Standing, Tables
from diam_arena.text import count, markdown, one_line, printable

_WIDEST_CROSSTABLE = 16
_WIDEST_IN_MARKDOWN = 100
_MOST_FORFEITS = 12
_MOST_TIES = 8
_LONGEST_TABLE = 64
"""The most rows that the terminal shows of any table but the standings."""
_SCORE = ("Games", "W", "D", "L", "Points")
_WORDS = {"Bot", "Team", "Bots", "Points against", "Partnership", "Against", "Reached", "Tie-break"}
_WORDS |= {"Round", "Meeting", "Result"}
"""The columns that are aligned to the left."""

Escape = Callable[[str], str]


class _Table(NamedTuple):
    title: str
    headers: Sequence[str]
    rows: list[list[object]]

    def text(self, escape: Escape, style: str) -> str:
        rows = [
            [
                escape(str(cell)) if header in _WORDS else cell
                for header, cell in zip(self.headers, row, strict=True)
            ]
            for row in self.rows
        ]
        align = ["left" if header in _WORDS else "right" for header in self.headers]
        return tabulate(rows, self.headers, tablefmt=style, disable_numparse=True, colalign=align)


def _interval(low: float | None, high: float | None) -> str:
    return "" if low is None or high is None else f"{round(low)} to {round(high)}"


def _standings(tables: Tables) -> _Table:
    def cells(row: Standing) -> dict[str, object]:
        return {
            "#": row.rank,
            "Team" if tables.teams else "Bot": row.bot,
            "Bots": " + ".join(tables.teams.get(row.bot, [row.bot])) if tables.teams else None,
            "Seed": row.seed,
            "Reached": row.reached,
            "Games": row.games,
            "W": row.wins,
            "D": row.draws,
            "L": row.losses,
            "Forfeits": row.forfeits,
            "Byes": row.byes,
            "Points": plain(row.points),
            "Buchholz": plain(row.buchholz),
            "SB": plain(row.sonneborn_berger) if "Sonneborn-Berger" in tables.ranked_by else None,
            "Elo": "" if row.elo is None else round(row.elo),
            "95% interval": _interval(row.elo_low, row.elo_high),
            "Tie-break": (row.tie_break or "") if tables.ties else None,
        }

    rows = [{name: cell for name, cell in cells(row).items() if cell is not None} for row in tables.standings]
    return _Table("Standings", [*rows[0]] if rows else [], [[*row.values()] for row in rows])


def _crosstable(tables: Tables) -> _Table:
    rows: list[list[object]] = [
        [number, bot, *("-" if cell is None else cell for cell in cells)]
        for number, (bot, *cells) in enumerate(cross_rows(tables), 1)
    ]
    return _Table("Crosstable", ["", "Points against", *(str(row[0]) for row in rows)], rows)


def _partnerships(tables: Tables) -> _Table:
    rows: list[list[object]] = [
        [number, " + ".join(side), *score_cells(score)]
        for number, (side, score) in enumerate(tables.partnerships, 1)
    ]
    return _Table("Partnerships", ["", "Partnership", *_SCORE], rows)


def _gauntlet(tables: Tables) -> _Table:
    rows: list[list[object]] = [
        [
            *(each.bot, each.opponent, *score_cells(each.score)),
            *((f"{each.gap.elo:+z.0f}", _interval(each.gap.low, each.gap.high)) if each.gap else ("", "")),
        ]
        for each in tables.gauntlet
    ]
    return _Table("Gauntlet", ["Bot", "Against", *_SCORE, "Elo gap", "95% interval"], rows)


def _meetings(tables: Tables) -> _Table:
    rows: list[list[object]] = [
        [
            "Third place" if meeting.for_third else each.name,
            " v ".join(meeting.sides),
            " - ".join(str(plain(points)) for points in meeting.points) if any(meeting.points) else "",
            _result(meeting),
        ]
        for each in tables.rounds
        for meeting in each.meetings
    ]
    return _Table("Rounds", ["Round", "Meeting", "Points", "Result"], rows)


def _result(meeting: Meeting) -> str:
    if meeting.is_bye or not meeting.finished:
        return "bye" if meeting.is_bye else "unfinished"
    return meeting.settled or (f"{meeting.winner} won" if meeting.winner else "level")


def _details(tables: Tables, widest: int) -> Iterator[_Table]:
    """The tables that follow the standings."""
    yield from (table for table in (_gauntlet(tables), _meetings(tables)) if table.rows)
    if len(tables.standings) <= widest and tables.format not in ("gauntlet", "knockout"):
        yield _crosstable(tables)
    if tables.partnerships:
        yield _partnerships(tables)


def _forfeits(tables: Tables, run: Run, folder: Path | None) -> str:
    lines = ["Forfeits"]
    for each in tables.forfeits[:_MOST_FORFEITS]:
        fault = each.fault
        lines.append(f"  {each.bot}: {fault.reason} in {count(each.games, 'game')}, such as {each.record.id}")
        lines += [f"    {line}" for line in _explanation(each)]
        if folder is None:
            continue
        if (log := log_path(folder, each.record, fault.seat)).exists():
            lines.append(f"    Log: {log}")
        command = debug_commands(folder, run, each.record).get(each.bot)
        if command and fault.reason != "no_start":
            lines.append(f"    Try that move again: {command} --ply {len(each.record.moves)}")
    if len(tables.forfeits) > _MOST_FORFEITS:
        lines.append(f"  standings.md lists {len(tables.forfeits) - _MOST_FORFEITS:,} more.")
    return "\n".join(lines)


def _explanation(forfeits: Forfeits) -> list[str]:
    """The cause, what the arena saw in the example, and the cure. The log only if the cause has no place."""
    fault = forfeits.fault
    if not (fault.diagnosis.place and fault.diagnosis.log):
        return fault.detail.split("\n")
    return fault.detail.partition("\nIts log ends:")[0].split("\n")


def remarks(tables: Tables, run: Run, scheduled: int, folder: Path | None) -> list[str]:
    """The paragraphs that follow the tables in the terminal: forfeits and notes."""
    forfeits = [_forfeits(tables, run, folder)] if tables.forfeits else []
    return [*forfeits, *notes(tables, run, scheduled)]


def terminal_text(tables: Tables, run: Run, scheduled: int, folder: Path | None) -> str:
    ties = tables.ties[:_MOST_TIES]
    if (more := len(tables.ties) - len(ties)) > 0:
        ties.append(f"standings.md explains {count(more, 'more tie')}.")
    parts = [
        *filter(None, [run.settings.title]),
        _standings(tables).text(one_line, "simple"),
        "\n".join([ranking_rule(tables), *ties]),
    ]
    for table in _details(tables, _WIDEST_CROSSTABLE):
        # The last rounds and the best partnerships are those that matter most.
        shown = table.rows[-_LONGEST_TABLE:] if table.title == "Rounds" else table.rows[:_LONGEST_TABLE]
        rest = f"\nstandings.md has all {len(table.rows):,} rows." if len(shown) < len(table.rows) else ""
        parts.append(table._replace(rows=shown).text(one_line, "simple") + rest)
    return printable("\n\n".join([*parts, *remarks(tables, run, scheduled, folder)]))


def markdown_text(tables: Tables, run: Run, scheduled: int, match: MatchScore | None) -> str:
    parts = [
        f"# {markdown(run.settings.title or 'Standings')}",
        *([markdown(match.conclusion(tables.games >= scheduled))] if match else []),
        _standings(tables).text(markdown, "pipe"),
        *map(markdown, [ranking_rule(tables), *tables.ties, *notes(tables, run, scheduled)]),
    ]
    for table in _details(tables, _WIDEST_IN_MARKDOWN):
        parts += [f"## {table.title}", table.text(markdown, "pipe")]
    if tables.forfeits:
        items = (
            f"- {markdown(each.bot)}: `{each.fault.reason}` in {count(each.games, 'game')}. "
            f"{markdown(' '.join(_explanation(each)))} "
            f"(`{log_path(Path(), each.record, each.fault.seat).as_posix()}`)"
            for each in tables.forfeits
        )
        parts += ["## Forfeits", "\n".join(items)]
    return "\n\n".join(parts) + "\n"
