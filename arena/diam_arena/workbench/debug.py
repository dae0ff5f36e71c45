"""Asks a bot for one move, with the terminal to itself and all the time it wants."""

import math
from collections.abc import Iterator
from contextlib import closing
from textwrap import indent

from diam_arena.engine.players.conversation import Conversation
from diam_arena.engine.players.diagnosis import diagnosed
from diam_arena.engine.players.launch import launch_bot
from diam_arena.game import solver
from diam_arena.game.player import Forfeit
from diam_arena.game.referee import illegal_move
from diam_arena.system.terminal import pass_on_interrupt, restored_terminal
from diam_arena.text import one_line, printable, span
from diam_arena.workbench.hosting import Host
from diam_arena.workbench.question import Question
from diam_protocol import RESIGN, Position
from diam_protocol._for_arena import UNTIMED_MS, Message

_TIME_TO_EXIT = 1.0


def _say(text: str = "") -> None:
    # Flushed, because the bot writes to the same screen or pipe.
    print(printable(text), flush=True)


def ask_again(host: Host, question: Question) -> bool:
    """Put `question` to the bot, and tell how it goes. Returns whether it answered without a fault."""
    name, record = host.program.name, question.record
    game = f"Game {one_line(record.id)}: " if record else ""
    rules = "No clock runs." if host.sandbox else "No clock runs, and no sandbox."
    _say(f"{game}{name} in seat {question.seat}, with seed {question.seed}. {rules}")
    for note in question.notes:
        _say(note)
    try:
        move = _converse(host, question)
    except Forfeit as forfeit:
        # Its output went to the screen, so there is no log to read.
        _say(f"\n{diagnosed(forfeit, '', host.program).detail(name)}")
        _recall_forfeit(question)
        if not forfeit.awaited and forfeit.reason != "no_start":
            _say(_as_test(question))
        return False
    _recall_forfeit(question)
    if move is None:
        _say(
            f"{name} started this time. To try it under a league's sandbox and limits, use diam-arena check."
        )
        return True
    _say("\n".join([*_verdict(question.game.position, move), "", _as_test(question)]))
    return True


def _recall_forfeit(question: Question) -> None:
    """Show the seat's forfeit, if the game has one at this ply.

    Its cure came from the bot's log, under a league's limits, so it may say more than this try did.
    """
    record = question.record
    if record and question.game.position.ply == len(record.moves):
        for fault in record.faults:
            if fault.seat == question.seat:
                _say(f"\nIn the game it forfeited here ({fault.reason}):\n{indent(fault.detail, '  ')}\n")


def _converse(host: Host, question: Question) -> str | None:
    """The legal move or resignation, or None if the seat has no turn. Raises Forfeit."""
    if host.program.failure:
        raise Forfeit("no_start", host.program.failure)
    with restored_terminal():
        bot = launch_bot(host.program, host.sandbox, host.workspace, terminal=True)
        with closing(Conversation(bot, None, lambda: None, None)) as conversation:
            try:
                move = _walk(conversation, host.program.name, question)
            except KeyboardInterrupt:
                _say()
                # A bot that hangs then shows where, as Python's traceback does.
                pass_on_interrupt(bot.tree, _TIME_TO_EXIT)
                _say("\nInterrupted.")
                raise
            # Output that the bot has buffered appears when it exits.
            conversation.quit(wait=_TIME_TO_EXIT)
    return move


def _walk(conversation: Conversation, name: str, question: Question) -> str | None:
    try:
        conversation.greet(math.inf)
    except Forfeit as forfeit:
        raise forfeit.at_start("hello") from None
    try:
        conversation.ask(question.start(), math.inf)
    except Forfeit as forfeit:
        raise forfeit.at_start("start") from None
    position, differs = question.game.position, False
    for turn in question.turns():
        ply = turn["ply"]
        if ply == position.ply:
            _say(f"\n{position.draw()}\nPosition: {position}\n\nAsking for ply {ply}...")
        else:
            _say(f"Ply {ply}, on the way...")
        try:
            reply = conversation.ask(turn, math.inf)
        except Forfeit as forfeit:
            forfeit.what = f"failed at ply {ply}: it {forfeit.what}"
            raise
        move: str = reply.get("move", RESIGN)
        then = question.answer_then(ply)
        if ply < position.ply:
            if move != then:
                differs = True
                _say(
                    f"  It answers differently: {one_line(move)} now, {then} in the game, which is followed."
                )
            continue
        if reply["type"] == "move" and move not in position.legal_moves():
            raise illegal_move(position, move)
        _say("\n".join(_answer(name, question, turn, reply, conversation.seconds)))
        if differs:
            _say("It answered differently on the way, so what it remembers may not be what it was.")
        return move
    return None


def _answer(name: str, question: Question, turn: Message, reply: Message, seconds: float) -> Iterator[str]:
    move, ply = reply.get("move", RESIGN), turn["ply"]
    allowed = turn["time_ms"]
    late = allowed != UNTIMED_MS and seconds * 1000 > allowed
    limit = f", which is past the limit of {span(allowed / 1000)}" if late else ""
    yield f"\n{name} {'resigns' if move == RESIGN else f'plays {move}'} in {span(seconds)}{limit}."
    if reply.get("info"):
        yield f"Its info: {one_line(reply['info'], 1000)}"
    if then := question.answer_then(ply):
        yield "That is the answer in the game." if then == move else f"It differs from {then} in the game."


def _verdict(position: Position, move: str) -> Iterator[str]:
    """Whether the move loses, or lets a win go."""
    if not solver.available():
        yield "With Diam Arena's [solver] extra installed, this also says whether the move loses."
        return
    if not solver.is_compiled():
        _say("Compiling the solver, which takes a few seconds the first time.")
    search, team = solver.Solver(), position.team
    best_move = search.best_move(position)
    assert best_move
    best = search.move_value(position, best_move)
    heading = f"The solver, looking {solver.DEPTH} plies ahead:"
    if move == RESIGN:
        yield f"{heading} the best move, {best_move}, {best.describe(team)}."
        return
    value = search.move_value(position, move)
    other = f"; {best_move} {best.describe(team)}" if best.merit(team) > value.merit(team) else ""
    yield f"{heading} {move} {value.describe(team)}{other}."
    if value.winner == 1 - team:
        line = search.best_line(position.play(move), solver.DEPTH - 1)
        yield f"  The loss: {' '.join([move, *line])}"
        if best.winner == 1 - team:
            yield "  Every move loses here, so the mistake came earlier."


def _as_test(question: Question) -> str:
    position, moves = question.game.position, question.game.moves
    if len(moves) < position.ply:
        arguments = [f'"{position}"']
    else:
        arguments = [f'moves="{" ".join(moves)}"']
        if position.players != 2:
            arguments.append(f"players={position.players}")
    if question.seed:
        arguments.append(f"seed={question.seed}")
    if milliseconds := question.limits.move_ms or question.limits.clock_ms:
        arguments.append(f"time_ms={milliseconds}")
    fresh = " (with nothing remembered)" if question.record else ""
    return f"This turn, for a test in Python{fresh}:\n  turn = make_turn({', '.join(arguments)})"
