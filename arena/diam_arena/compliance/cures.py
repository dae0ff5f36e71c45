"""The likely cure for a failed step: from the bot's own words if they tell, else from what happened."""

import re

from diam_arena.builds.program import Program

_SIGNS = {
    r"A \.py file runs alone": "Check the folder, not the file. The main file must be called bot.py.",
    r"No module named": (
        "A bot sees its own files and the packages beside Diam Arena's. Install that module with the same "
        "Python as the arena, or name it in a requirements.txt in the bot's folder."
    ),
    r"(Syntax|Indentation|Tab)Error": "Mend the line that the log points at.",
    r"BdbQuit": "Take breakpoint() out. It works only under diam-arena debug.",
    r"EOFError: EOF when reading": "Take input() out. A bot has no keyboard: all it needs is in the turn.",
    r"Read-only file system": "A bot's own folder is read-only. Write to the folder that TMPDIR names.",
    r"but a bot must return a string": "Return one of turn.legal_moves on every path through the function.",
    r"is not a JSON object": "Print to stderr. Write nothing but one JSON object to a line on stdout.",
    r"Interrupted system call|EINTR": "The arena suspends a bot between its turns. On EINTR, call again.",
}

_BY_STEP = {
    "build": "Mend what the message names. A build runs in a copy of the folder, and sees nothing beside it.",
    "start": "The program ended before it said hello. Mend the error in its log, or `run` in bot.toml.",
    "hello": (
        'Say {"type": "hello", "protocol": 1, "token": DIAM_TOKEN} first, on a REQ socket connected to '
        'DIAM_ENDPOINT or as a flushed line of stdout. Then answer "start" with {"type": "ok"} and its id.'
    ),
    "shifts": "With the reserve used up, only shifts like c2d are legal. Choose from legal_moves.",
    "unknown_fields": "Ignore unknown fields, whatever they hold, and accept any reason in `end`.",
    "unknown_types": 'Answer every message but "turn" and "quit" with {"type": "ok"} and its id.',
    "pause": "The arena suspends a bot between its turns. When a receive fails with EINTR, call it again.",
    "games": (
        'Answer "end" with "ok" and stay in the loop. At each "start", forget the last game: the seat and '
        "the colours change. The winner is nil after a draw."
    ),
    "quit": 'Exit when "quit" comes, without a reply. Let no thread keep the process alive.',
}

_BY_REASON = {
    "timeout": (
        "Watch the time that each turn gives (time_ms; turn.time_left() in Python), and answer with some in "
        "hand. Load what is slow at start-up. If the league allows more, check with its --move-time."
    ),
    "illegal_move": "Answer with one of legal_moves, spelt exactly. A seat places only its own colours.",
    "crash": "Mend the error at the end of the log. If there is none, the program left its loop too soon.",
    "memory": "Bound the bot's tables and caches. If the league allows more, check with its --memory.",
    "protocol_error": 'Answer each request once, with its id: "turn" with "move", the others with "ok".',
    "resign": "Resign only when the game is lost. A check needs a move here.",
}

_SLOW_START = "If the bot is only slow to start, load less, or check with the league's --start-time. "


def likely_cure(program: Program, step: str, reason: str, evidence: str, *, on_turn: bool) -> str:
    """`evidence` is the fault's detail and the log. `on_turn` says whether it was answering a turn."""
    if step == "build":
        return _BY_STEP[step]
    for sign, cure in _SIGNS.items():
        if reason not in ("timeout", "memory", "resign", "illegal_move") and re.search(sign, evidence):
            return cure
    if step == "start" and "exited with status 0" in evidence and program.command[-1].endswith(".py"):
        return "The program ended without talking to the arena. End the file with run(choose)."
    if step == "hello" and "did not answer within" in evidence:
        return _SLOW_START + _BY_STEP[step]
    # These have one cure in whatever step they show.
    if reason in ("memory", "resign") or (on_turn and reason == "timeout"):
        return _BY_REASON[reason]
    if step == "games" and on_turn:
        return f"{_BY_REASON[reason]} If it fails only in a later game, forget the last one at each start."
    return _BY_STEP.get(step) or _BY_REASON.get(reason, _BY_STEP["hello"])
