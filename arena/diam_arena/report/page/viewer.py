"""The replay viewer, for any page: `document(title, embed(replay_data(record)))`."""

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from diam_arena.game.records import GameRecord
from diam_arena.report.outcome import losing_mark, losing_ply, outcome_text
from diam_arena.report.page.document import component
from diam_arena.report.page.faults import fault_data
from diam_arena.results.analysis.wording import mark_lines, mark_text, scope_of
from diam_arena.results.store.analyses import GameAnalysis
from diam_arena.text import printable


def replay_data(
    record: GameRecord,
    analysis: GameAnalysis | None = None,
    *,
    debug: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """What the viewer shows of a game. For anyone but the organiser, pass `record.seen_from(...)`.

    `debug` maps a bot's name to its `diam-arena debug` command, to which the viewer adds `--ply N`.
    """
    decisive = losing_mark(record, analysis)
    data: dict[str, Any] = {
        "id": printable(record.id),
        "seats": [printable(name) for name in record.seats],
        "attached": [seat for seat, kind in enumerate(record.isolation) if kind == "attached"],
        "opening": record.opening,
        "moves": record.moves,
        "times": record.times_ms,
        "winner": record.winner,
        "reason": record.reason,
        "result": outcome_text(record),
        "losing_ply": losing_ply(record, analysis),
        "faults": [*map(fault_data, record.faults)],
        "marks": [
            {
                "ply": mark.ply,
                "text": mark_text(mark),
                "decisive": mark is decisive,
                "lines": [{"label": label, "moves": moves} for label, moves in mark_lines(mark)],
            }
            for mark in (analysis.marks if analysis else ())
        ],
        "analysis": analysis and scope_of(analysis.depth),
    }
    if any(record.infos):
        data["infos"] = [printable(info) if info else None for info in record.infos]
    if debug:
        data["debug"] = [*map(debug.get, record.seats)]
    return data


def embed(data: Mapping[str, Any], linked: bool = False, *, ply: int | None = None) -> Markup:
    """A viewer of `replay_data`, with `ply` plies played. Without one it opens at the move that lost.

    A page may have one `linked` viewer, which opens at the ply in the address and takes the page's keys.
    """
    fallback = Markup("<noscript>{}. The moves: {}</noscript>").format(
        data["result"], " ".join(data["moves"])
    )
    return component("linked-viewer" if linked else "viewer", data, fallback, ply=ply)
