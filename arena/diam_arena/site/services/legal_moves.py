"""A position's legal moves as the board offers them, so that no page has to know the rules."""

from typing import Any

from diam_protocol import Position


def offered_moves(position: Position) -> list[dict[str, Any]]:
    """Each has the `pieces` that move, bottom first, the place that they go `to`, and a shift's `from`."""
    offers = []
    for move in position.legal_moves():
        offer: dict[str, Any] = {"move": move}
        for cell, (before, after) in enumerate(zip(position.board, position.play(move).board, strict=True)):
            if len(after) > len(before):
                offer |= {"pieces": after[len(before) :], "to": {"cell": cell, "below": len(before)}}
            elif len(after) < len(before):
                offer["from"] = {"cell": cell, "below": len(after)}
        offers.append(offer)
    return offers
