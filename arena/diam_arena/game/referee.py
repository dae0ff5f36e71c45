"""The game loop. It alone holds the state, and judges every move."""

import time
from collections.abc import Sequence
from functools import lru_cache

from diam_arena.game.clock import Clock
from diam_arena.game.player import Forfeit, Player
from diam_arena.game.records import Fault, GameRecord, GameSpec
from diam_protocol import Game, Position
from diam_protocol._for_arena import (
    PASS,
    SEAT_TEAMS,
    TURN_ORDER,
    end_message,
    quote,
    start_message,
    turn_message,
    why_illegal,
)

_Ending = tuple[int | None, str, list[Fault]]


def play_game(spec: GameSpec, players: Sequence[Player]) -> GameRecord:
    """Play one game between `players`, by seat. A Stall passes through, and leaves no record."""
    seats = len(spec.seats)
    teams = SEAT_TEAMS[seats]
    game = _after_opening(spec.opening, seats, spec.max_plies).copy()
    times: list[float | None] = [None] * len(spec.opening)
    infos: list[str | None] = [None] * len(spec.opening)

    winner, reason, faults = _start(spec, players) or _play(spec, players, game, times, infos)

    details = {fault.seat: fault.detail for fault in faults}
    for seat, player in enumerate(players):
        player.end(end_message(game, winner, reason, details.get(seat)))
    drawn = winner is None and not faults
    scores = [0.5, 0.5] if drawn else [float(winner == 0), float(winner == 1)]
    return GameRecord(
        id=spec.id,
        players=seats,
        seats=list(spec.seats),
        teams=list(teams),
        seeds=list(spec.seeds),
        opening=len(spec.opening),
        moves=list(game.moves),
        times_ms=times,
        infos=infos,
        winner=winner,
        scores=scores,
        reason=reason,
        faults=faults,
        repeat=spec.repeat,
        max_plies=spec.max_plies,
        round=spec.round,
        played_at=_utc(int(time.time())),
        versions=list(spec.versions) or None,
        limits=list(spec.limits),
    )


@lru_cache(1024)
def _after_opening(opening: tuple[str, ...], players: int, max_plies: int) -> Game:
    """The game after `opening`, which every pairing shares. Copy it before playing."""
    game = Game(players=players, max_plies=max_plies)
    for move in opening:
        game.play(move)
    return game


@lru_cache(1)
def _utc(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime(second))


def _start(spec: GameSpec, players: Sequence[Player]) -> _Ending | None:
    """Start every seat, and return the ending if one of them fails.

    Every seat is tried, so that no broken bot wins because its rival happened to be tried first.
    """
    faults = []
    for seat, player in enumerate(players):
        try:
            player.start(start_message(spec.id, len(players), seat, spec.max_plies, spec.seeds[seat]))
        except Forfeit as forfeit:
            faults.append(forfeit.as_fault(seat, f"{spec.seats[seat]} (seat {seat})"))
    if not faults:
        return None
    losers = {SEAT_TEAMS[len(players)][fault.seat] for fault in faults}
    if len(losers) == 2:
        return None, "no_start", faults
    return 1 - losers.pop(), faults[0].reason, faults


def _play(
    spec: GameSpec, players: Sequence[Player], game: Game, times: list[float | None], infos: list[str | None]
) -> _Ending:
    order = TURN_ORDER[len(players)]
    clocks = [Clock(limits) for limits in spec.limits]
    ply = len(spec.opening)
    while (outcome := game.outcome()) is None:
        legal = game.position.legal_moves()
        if legal[0] == PASS:
            game.play(PASS)
            times.append(None)
            infos.append(None)
        else:
            seat = order[ply & 3]
            clock = clocks[seat]
            turn = turn_message(game, legal, clock.time_ms)
            if clock.fields:
                turn |= clock.fields
            try:
                move, info, seconds = players[seat].move(turn, clock.limit)
                if move is None:
                    return 1 - (ply & 1), "resign", []
                if move not in legal:
                    raise illegal_move(game.position, move)
            except Forfeit as forfeit:
                fault = forfeit.as_fault(seat, f"{spec.seats[seat]} (seat {seat}), at ply {ply},")
                return 1 - (ply & 1), forfeit.reason, [fault]
            if clock.fields:
                clock.charge(seconds)
            game.play(move)
            times.append(int(seconds * 1e6) / 1000)
            infos.append(info)
        ply += 1
    return outcome.winner, outcome.reason, []


def illegal_move(position: Position, move: str) -> Forfeit:
    legal = " ".join(position.legal_moves())
    return Forfeit(
        "illegal_move", f"played {quote(move)}: {why_illegal(position, move)}. Legal moves: {legal}"
    )
