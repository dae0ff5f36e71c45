"""The tables as text: for the terminal, as Markdown, and as CSV."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, fields
from pathlib import Path

from tabulate import tabulate

from diam_arena.bots.attached import ATTACHED
from diam_arena.files import replacing, write_csv
from diam_arena.report.debug_command import debug_commands
from diam_arena.results.match_score import MatchScore
from diam_arena.results.tally import Standing, Tables
from diam_arena.store import Run
from diam_arena.store.logs import log_path
from diam_arena.text import count, markdown, one_line, printable

_WIDEST_CROSSTABLE = 16
_MOST_FORFEITS = 12
_PARTNERSHIP_COLUMNS = ("games", "wins", "draws", "losses", "points")

Escape = Callable[[str], str]
Rows = list[list[object]]


def _number(value: float) -> float:
    """7, not 7.0."""
    return int(value) if value == int(value) else value


def _format(headers: Sequence[str], rows: Rows, style: str) -> str:
    """The second column holds names, which must not be read as numbers."""
    align = ["left" if column == 1 else "right" for column in range(len(headers))]
    return tabulate(rows, headers, tablefmt=style, disable_numparse=True, colalign=align)


def _standings(tables: Tables, escape: Escape, style: str) -> str:
    rows: Rows = [
        [
            *(row.rank, escape(row.bot), row.games, row.wins, row.draws, row.losses, row.forfeits),
            *(_number(row.points), _number(row.sonneborn_berger)),
            "" if row.elo is None else round(row.elo),
            ""
            if row.elo_low is None or row.elo_high is None
            else f"{round(row.elo_low)} to {round(row.elo_high)}",
        ]
        for row in tables.standings
    ]
    headers = ("#", "Bot", "Games", "W", "D", "L", "Forfeits", "Points", "SB", "Elo", "95% interval")
    return _format(headers, rows, style)


def _cross_rows(tables: Tables) -> Rows:
    names = [row.bot for row in tables.standings]
    scores = tables.crosstable
    return [
        [bot, *(_number(scores[bot, rival].points) if (bot, rival) in scores else "" for rival in names)]
        for bot in names
    ]


def _crosstable(tables: Tables, escape: Escape, style: str) -> str:
    rows: Rows = [
        [number, escape(str(bot)), *("-" if cell == "" else cell for cell in cells)]
        for number, (bot, *cells) in enumerate(_cross_rows(tables), 1)
    ]
    return _format(["", "Points against", *(str(row[0]) for row in rows)], rows, style)


def _partnership_rows(tables: Tables) -> Rows:
    return [
        [*side, *(_number(getattr(score, column)) for column in _PARTNERSHIP_COLUMNS)]
        for side, score in tables.partnerships
    ]


def _partnerships(tables: Tables, escape: Escape, style: str) -> str:
    rows: Rows = [
        [number, escape(f"{one} + {other}"), *rest]
        for number, (one, other, *rest) in enumerate(_partnership_rows(tables), 1)
    ]
    return _format(["", "Partnership", "Games", "W", "D", "L", "Points"], rows, style)


def _notes(tables: Tables, run: Run, scheduled: int) -> Iterator[str]:
    if tables.games < scheduled:
        yield f"Unfinished: these tables hold {tables.games:,} of {count(scheduled, 'game')}."
    if run.settings.gauntlet:
        yield "A gauntlet: these tables hold one bot's games. Without --gauntlet they hold the whole league."
    for name, reason in run.skipped.items():
        yield f"{name} was left out. {reason}"
    if attached := [entrant.name for entrant in run.roster if entrant.version == ATTACHED]:
        yield (
            f"Attached, so neither sandboxed nor suspended: {', '.join(attached)}. "
            "A change to an attached bot goes unseen: to play it again, give it another name."
        )
    yield from tables.ratings.warnings


def _forfeits(tables: Tables, run: Run, folder: Path | None) -> str:
    lines = ["Forfeits"]
    for each in tables.forfeits[:_MOST_FORFEITS]:
        lines.append(
            f"  {each.bot}: {each.fault.reason} in {count(each.games, 'game')}, such as {each.record.id}"
        )
        lines += [f"    {line}" for line in each.fault.detail.split("\n")]
        if folder is None:
            continue
        if (log := log_path(folder, each.record, each.fault.seat)).exists():
            lines.append(f"    Log: {log}")
        command = debug_commands(folder, run, each.record).get(each.bot)
        if command and each.fault.reason != "no_start":
            lines.append(f"    Try that move again: {command} --ply {len(each.record.moves)}")
    if len(tables.forfeits) > _MOST_FORFEITS:
        lines.append(f"  standings.md lists {len(tables.forfeits) - _MOST_FORFEITS:,} more.")
    return "\n".join(lines)


def remarks(tables: Tables, run: Run, scheduled: int, folder: Path | None) -> list[str]:
    """The paragraphs that follow the tables in the terminal: forfeits and notes."""
    forfeits = [_forfeits(tables, run, folder)] if tables.forfeits else []
    return [*forfeits, *_notes(tables, run, scheduled)]


def terminal_text(tables: Tables, run: Run, scheduled: int, folder: Path | None) -> str:
    parts = [*filter(None, [run.settings.title]), _standings(tables, one_line, "simple")]
    if len(tables.standings) <= _WIDEST_CROSSTABLE:
        parts.append(_crosstable(tables, one_line, "simple"))
    if tables.partnerships:
        parts.append(_partnerships(tables, one_line, "simple"))
    return printable("\n\n".join([*parts, *remarks(tables, run, scheduled, folder)]))


def _markdown_text(tables: Tables, run: Run, scheduled: int, match: MatchScore | None) -> str:
    parts = [
        f"# {markdown(run.settings.title or 'Standings')}",
        *([markdown(match.conclusion(tables.games >= scheduled))] if match else []),
        _standings(tables, markdown, "pipe"),
        *map(markdown, _notes(tables, run, scheduled)),
    ]
    parts += ["## Crosstable", _crosstable(tables, markdown, "pipe")]
    if tables.partnerships:
        parts += ["## Partnerships", _partnerships(tables, markdown, "pipe")]
    if tables.forfeits:
        items = (
            f"- {markdown(each.bot)}: `{each.fault.reason}` in {count(each.games, 'game')}. "
            f"{markdown(each.fault.detail)} (`{log_path(Path(), each.record, each.fault.seat).as_posix()}`)"
            for each in tables.forfeits
        )
        parts += ["## Forfeits", "\n".join(items)]
    return "\n\n".join(parts) + "\n"


def write_tables(tables: Tables, run: Run, scheduled: int, folder: Path, match: MatchScore | None) -> None:
    rows = [
        [_number(round(value, 2)) if isinstance(value, float) else value for value in astuple(row)]
        for row in tables.standings
    ]
    write_csv(folder / "standings.csv", [[column.name for column in fields(Standing)], *rows])
    write_csv(
        folder / "crosstable.csv", [["bot", *(row.bot for row in tables.standings)], *_cross_rows(tables)]
    )
    if tables.partnerships:
        header: list[object] = ["bot", "partner", *_PARTNERSHIP_COLUMNS]
        write_csv(folder / "partnerships.csv", [header, *_partnership_rows(tables)])
    else:
        (folder / "partnerships.csv").unlink(missing_ok=True)
    with replacing(folder / "standings.md") as file:
        file.write(_markdown_text(tables, run, scheduled, match))
