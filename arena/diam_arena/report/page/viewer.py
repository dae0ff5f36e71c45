"""The replay viewer, for any page: `document(title, embed(replay_data(record)))`."""

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from diam_arena.analysis.wording import mark_lines, mark_text, scope_of
from diam_arena.referee.records import GameRecord
from diam_arena.report.page.document import to_json
from diam_arena.store.analyses import GameAnalysis
from diam_arena.text import printable


def replay_data(
    record: GameRecord,
    analysis: GameAnalysis | None = None,
    *,
    debug: Mapping[str, str] | None = None,
    public: bool = False,
) -> dict[str, Any]:
    """What the viewer shows of a game, which is never a seed or a host.

    `debug` maps a bot's name to its `diam-arena debug` command, to which the viewer adds `--ply N`.
    A `public` replay has no commands, `info` or fault details.
    """
    data: dict[str, Any] = {
        "id": printable(record.id),
        "seats": [printable(name) for name in record.seats],
        "attached": [seat for seat, kind in enumerate(record.isolation) if kind == "attached"],
        "opening": record.opening,
        "moves": record.moves,
        "times": record.times_ms,
        "winner": record.winner,
        "reason": record.reason,
        "faults": [
            {"seat": fault.seat, "reason": fault.reason, "detail": "" if public else printable(fault.detail)}
            for fault in record.faults
        ],
        "marks": [
            {
                "ply": mark.ply,
                "text": f"ply {mark.ply}: {mark_text(mark)}",
                "lines": [{"label": label, "moves": moves} for label, moves in mark_lines(mark)],
            }
            for mark in (analysis.marks if analysis else ())
        ],
        "analysis": analysis and scope_of(analysis.depth),
    }
    if not public and any(record.infos):
        data["infos"] = [info and printable(info) for info in record.infos]
    if not public and debug:
        data["debug"] = [debug.get(name) for name in record.seats]
    return data


def embed(data: Mapping[str, Any], linked: bool = False) -> Markup:
    """A viewer of `replay_data`, for the body of a `document`. It opens at the first mark, or else the end.

    A page may have one `linked` viewer, which opens at the ply in the address and takes the page's keys.
    """
    return Markup('<div data-replay="{}"{}><noscript>The moves: {}</noscript></div>').format(
        to_json(data), " data-linked" if linked else "", " ".join(data["moves"])
    )
