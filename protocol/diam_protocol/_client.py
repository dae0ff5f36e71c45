"""The bot's side of protocol 1."""

import io
import os
import sys

from diam_protocol._connections import connect
from diam_protocol._turn import RESIGN, Bot, NotAMoveError, Seat, Turn, ask
from diam_protocol._wire import PROTOCOL, Message, cut

_BY_HAND = """\
This is a Diam bot: the arena starts it and asks it for moves. Try one of these:

  diam-arena check {bot}
  diam-arena league {bot} greedy
  diam-arena debug {bot} --moves "O@a M@b"

To start it yourself, set DIAM_ENDPOINT and DIAM_TOKEN as this command tells you:

  diam-arena league attach:me greedy"""
_IN_A_NOTEBOOK = """\
run() is for a bot's file, which the arena starts. In a notebook, call the function itself:

  from diam_arena import builtin_bot
  from diam_protocol import play_game
  play_game(choose, builtin_bot("greedy"))

To enter it in a league, put "%%writefile mybot.py" on the first line of its cell, and then run:

  !diam-arena check mybot.py"""


def run(bot: Bot, *, name: str | None = None) -> None:
    """Play for the arena with `bot`, a function from a `Turn` to a move, until told to quit.

    An exception in `bot` ends the process with its traceback, and loses that game.
    """
    if not callable(bot):
        sys.exit("run() takes the function itself: write run(choose), not run(choose(...)).")
    endpoint = os.environ.get("DIAM_ENDPOINT")
    if not endpoint:
        sys.exit(_IN_A_NOTEBOOK if _in_a_notebook() else _BY_HAND.format(bot=_own_path()))
    _make_printing_safe()
    exchange, hang_up = connect(endpoint)
    reply: Message = {
        "type": "hello",
        "protocol": PROTOCOL,
        "token": os.environ.get("DIAM_TOKEN", ""),
        "name": name and cut(name),
    }
    seat = Seat(0)
    while True:
        request = exchange(reply)
        if request["type"] == "quit":
            hang_up()
            if request.get("detail"):
                sys.exit(f"The arena says: {request['detail']}")
            return
        reply = {"type": "ok", "id": request.get("id")}
        if request["type"] == "turn":
            reply |= _answer(bot, Turn(request, seat))
        elif request["type"] == "start":
            seat = Seat(request["seed"])
        elif request["type"] == "end" and request.get("detail"):
            print(f"Forfeit: {request['detail']}", file=sys.stderr)


def _answer(bot: Bot, turn: Turn) -> Message:
    try:
        move = ask(bot, turn)
    except NotAMoveError as error:
        sys.exit(str(error))
    if move == RESIGN:
        return {"type": "resign"}
    return {"type": "move", "move": cut(move), "info": None if turn.info is None else cut(str(turn.info))}


def _make_printing_safe() -> None:
    """No text makes `print` raise, and no line is lost in a buffer when the bot is killed."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", line_buffering=True)


def _in_a_notebook() -> bool:
    """Jupyter starts ipykernel_launcher.py, and Colab a launcher of its own."""
    return "ipykernel" in sys.modules or sys.argv[0].endswith("kernel_launcher.py")


def _own_path() -> str:
    path = sys.argv[0]
    if path in ("", "-", "-c"):
        return "mybot.py"
    if os.path.basename(path) == "bot.py":
        path = os.path.dirname(path) or "."
    return f'"{path}"' if " " in path else path
