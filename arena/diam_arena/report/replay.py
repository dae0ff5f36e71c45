"""One game, from a results folder or from a file, as text for the terminal or as a page of its own."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import fill, indent

from tabulate import tabulate

from diam_arena.errors import InputError
from diam_arena.game.records import GameRecord
from diam_arena.report.debug_command import debug_command, debug_commands
from diam_arena.report.outcome import losing_mark, losing_ply, outcome_text
from diam_arena.results.analysis.wording import mark_lines, mark_text, scope_of
from diam_arena.results.store import STORE_NAME, Run, Store
from diam_arena.results.store.analyses import GameAnalysis, analysis_of
from diam_arena.results.store.logs import read_log
from diam_arena.text import one_line, printable, span
from diam_protocol import Game
from diam_protocol._for_arena import PASS, SEAT_COLOURS

_PAGE_START = 4 << 20


@dataclass(frozen=True)
class Replay:
    """A game, and what else is known of it."""

    record: GameRecord
    debug: dict[str, str]
    """Each bot's `debug` command for this game, without `--ply`."""
    analysis: GameAnalysis | None = None
    logs: list[str] = field(default_factory=list)
    """What each seat's bot printed."""
    run: Run | None = None
    """The run that had these entrants, if the game is from a results folder."""


def load_replay(path: Path, prefix: str | None = None) -> Replay:
    """The game whose id starts with `prefix`, in a results folder or a file of games.jsonl lines.

    A file of one game needs no prefix. Raises InputError.
    """
    if not path.is_dir() and path.name != STORE_NAME:
        from diam_arena.report.game_file import read_game

        record = read_game(path, prefix)
        command = debug_command("BOT", game=path, id=record.id)
        return Replay(record, dict.fromkeys(record.seats, one_line(command, 5000)))
    with Store.open(path) as store:
        if not prefix:
            raise InputError(
                f"Which game of {store.folder}?",
                "Add its id, or the start of it. report.html and games.jsonl there list the ids.",
            )
        record = store.find(prefix)
        run = store.run_of(record)
        return Replay(
            record,
            debug_commands(store.folder, run, record) if run else {},
            analysis_of(store, record.id),
            [read_log(store.folder, record, seat) for seat in range(record.players)],
            run,
        )


def replay_text(replay: Replay, ply: int | None = None) -> str:
    """The game, with the board at `ply`, or else at the end. Raises InputError for a ply that it lacks."""
    record = replay.record
    plies = len(record.moves)
    if ply is not None and ply > plies:
        raise InputError(f"--ply {ply} is past the end of this game.", f"Choose from 0 to {plies}.")
    shown = plies if ply is None else ply
    position = Game(record.moves[:shown], players=record.players, max_plies=record.max_plies).position
    parts = [
        "\n".join(_seats(record)),
        _moves(record),
        "\n".join(_marks(record, replay.analysis)),
        f"{position.draw()}\nPosition: {position}",
        "\n".join([_result(record), *(indent(fault.detail, "  ") for fault in record.faults)]),
        _debug_hint(replay, shown),
        *_logs(replay),
    ]
    return printable("\n\n".join(filter(None, parts)))


def _logs(replay: Replay) -> Iterator[str]:
    for seat, log in enumerate(replay.logs):
        if log.strip():
            lines = indent(log.strip("\n"), "  | ", lambda _: True)
            yield f"Log of {one_line(replay.record.seats[seat])} (seat {seat})\n{lines}"


def _side(record: GameRecord, team: int) -> str:
    return " + ".join(map(one_line, record.side(team)))


def _result(record: GameRecord) -> str:
    return f"{outcome_text(record)}, after {len(record.moves)} plies."


def _seats(record: GameRecord) -> Iterator[str]:
    yield f"Game {one_line(record.id)}"
    for seat, name in enumerate(record.seats):
        colours = " and ".join(SEAT_COLOURS[record.players][seat])
        attached = record.isolation[seat : seat + 1] == ["attached"]
        note = "; attached, so neither sandboxed nor suspended" if attached else ""
        yield f"  Seat {seat}: {one_line(name)} (team {record.teams[seat]}, places {colours}{note})"


def _moves(record: GameRecord) -> str:
    rows = []
    for ply, (move, time, info) in enumerate(zip(record.moves, record.times_ms, record.infos, strict=True)):
        taken = "opening" if ply < record.opening else "" if time is None else span(time / 1000)
        seat = record.seat_at(ply)
        rows.append((ply, seat, one_line(record.seats[seat]), move, taken, one_line(info or "", 5000)))
    headers = ("Ply", "Seat", "Bot", "Move", "Time", "Info")[: 6 if any(record.infos) else 5]
    align = ("right", "right", "left", "left", "right", "left")[: len(headers)]
    cells = [row[: len(headers)] for row in rows]
    return tabulate(cells, headers, disable_numparse=True, colalign=align) if rows else ""


def _marks(record: GameRecord, analysis: GameAnalysis | None) -> Iterator[str]:
    if analysis is None:
        return
    for mark in analysis.marks:
        verdict = " (the move that lost the game)" if mark is losing_mark(record, analysis) else ""
        yield f"ply {mark.ply}, {one_line(record.bot_at(mark.ply))}: {mark_text(mark)}{verdict}"
        yield from (f"  {label}: {' '.join(moves)}" for label, moves in mark_lines(mark))
    yield fill(
        scope_of(analysis.depth)
        if analysis.marks
        else f"The analysis marks no move. {scope_of(analysis.depth)}",
        100,
    )


def _debug_hint(replay: Replay, ply: int) -> str:
    """The command for the move at `ply`. At the end, that is the move that lost."""
    record = replay.record
    if ply == len(record.moves) and not record.faults:
        lost_at = losing_ply(record, replay.analysis)
        ply = ply - 1 if lost_at is None else lost_at
    if ply < record.opening or record.reason == "no_start" or record.moves[ply : ply + 1] == [PASS]:
        return ""
    name = record.bot_at(ply)
    command = replay.debug.get(name)
    return f"Ask {one_line(name)} for ply {ply} again: {command} --ply {ply}" if command else ""


def replay_page(replay: Replay, public: bool = False) -> str:
    """The game as one file that works offline. A `public` one has no logs, fault details, `info` or paths."""
    from diam_arena.report.page.document import game_document
    from diam_arena.report.page.viewer import embed, replay_data

    if public:
        replay = Replay(replay.record.seen_from(), {}, replay.analysis)
    record = replay.record
    viewer = embed(replay_data(record, replay.analysis, debug=replay.debug), linked=True)
    logs = [(seat, record.seats[seat], log) for seat, log in enumerate(replay.logs) if log]
    sides = f"{_side(record, 0)} against {_side(record, 1)}"
    summary = f"{sides}, in {len(record.moves)} plies. Game {one_line(record.id)}."
    return game_document(outcome_text(record), summary, viewer, logs)


def is_game_page(path: Path) -> bool:
    """Whether `replay_page` wrote that file, in this release or in the first."""
    try:
        with path.open("rb") as file:
            start = file.read(_PAGE_START)
    except OSError:
        return False
    return b'<div data-component="linked-viewer"' in start or b'" data-linked><noscript>' in start
