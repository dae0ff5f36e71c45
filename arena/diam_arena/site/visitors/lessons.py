"""A few positions that teach the rules. The rules themselves judge every answer, before the page is sent."""

from typing import Any, Literal, NamedTuple

from diam_protocol import Position


class Lesson(NamedTuple):
    title: str
    task: str
    position: str
    """The position, with the first player to move."""
    goal: Literal["move", "win", "hold"]
    hint: str
    moral: str


LESSONS = (
    Lesson(
        "Place a piece",
        "Eight cells lie in a ring, and each holds a stack of up to four pieces, drawn from the centre "
        "outward. You have orange and red. Choose a colour, and then any cell.",
        "-/-/-/-/-/-/-/- 2 0",
        "move",
        "Any of the eight marked places will do.",
        "Your piece is on level 1, nearest the centre. The next one on that cell would lie on level 2.",
    ),
    Lesson(
        "Make a diam",
        "You win with a diam: two pieces of one colour that face each other across the centre, on the same "
        "level. Level 1 does not count. Win with one piece.",
        "MO/-/R/-/B/-/-/- 2 4",
        "win",
        "Orange is on level 2 of a, and a faces e.",
        "That is a diam: orange on level 2 of a and e. Red on g would only have made a pair on level 1.",
    ),
    Lesson(
        "Stop theirs",
        "The other side has maroon and black, and needs only one more piece for a diam. Stop it.",
        "-/-/MB/-/O/-/R/- 2 4",
        "hold",
        "Black is on level 2 of c. Take the place that faces it.",
        "They can no longer win at once. Look for such a threat before every move.",
    ),
    Lesson(
        "Shift a stack",
        "In place of adding a piece, you can shift one of yours to the next cell. All that lies on it goes "
        "along. Choose one of your pieces on the board, and win with a shift.",
        "BMO/-/-/RO/M/-/-/- 2 6",
        "win",
        "Orange must reach level 3 of e. Let the red piece on d carry it there.",
        "Red carried orange up to level 3. One shift can move up to four pieces, of any colours.",
    ),
    Lesson(
        "Mind what you carry",
        "A diam wins for the side whose colour it is, whoever made it. Two shifts make a diam here, and only "
        "one of the two is yours.",
        "BOM/-/B/ORM/-/RO/-/- 2 10",
        "win",
        "Orange is on level 2 of a. Which of your stacks would put orange on level 2 of e?",
        "The other shift would have carried maroon into a diam, and lost you the game.",
    ),
)


def judged(lesson: Lesson, move: str) -> dict[str, Any]:
    """Return whether a move `is_right`, what the page `says` of it, and any `reply` that punishes it."""
    after = Position.parse(lesson.position).play(move)
    if after.winner == 1:
        return {"is_right": False, "says": "That diam is in their colour, so they win, though you made it."}
    if after.winner == 0 or lesson.goal == "move":
        return {"is_right": True, "says": lesson.moral}
    if lesson.goal == "win":
        return {"is_right": False, "says": "That is allowed, but it makes no diam."}
    for reply in after.legal_moves():
        if after.play(reply).winner == 1:
            return {"is_right": False, "says": "Then they make their diam, and win.", "reply": reply}
    return {"is_right": True, "says": lesson.moral}


def lessons_data() -> list[dict[str, Any]]:
    lessons = []
    for lesson in LESSONS:
        position = Position.parse(lesson.position)
        offers = [offer | judged(lesson, offer["move"]) for offer in offered_moves(position)]
        words = {"title": lesson.title, "task": lesson.task, "hint": lesson.hint}
        lessons.append(words | {"board": lesson.position.split()[0], "offers": offers})
    return lessons


def offered_moves(position: Position) -> list[dict[str, Any]]:
    """Return the legal moves as the board offers them, so that no page has to know the rules.

    Each has the `pieces` that move, bottom first, the place that they go `to`, and a shift's `from`.
    """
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
