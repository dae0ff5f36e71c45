"""The cure that only a step of a check can give, by what sets that step apart from those that passed."""

from diam_arena.game import cures
from diam_arena.game.player import Forfeit

_BY_TWIST = {
    "unknown_fields": cures.IGNORE_FIELDS,
    "unknown_types": cures.ANSWER_ALL,
    "pause": cures.RETRY_ON_EINTR,
}
# These say no more than the reason does.
_GENERAL = ("", cures.ILLEGAL_MOVE, cures.STAY_IN_LOOP, cures.REPLY_TYPES, cures.BAD_ADDRESS, cures.SLOW_MOVE)


def cure_in_step(step: str, forfeit: Forfeit, *, on_turn: bool, is_later_game: bool) -> str:
    """The step's cure where it fits, and else the fault's own, if it has one."""
    own, reason = forfeit.diagnosis.cure, forfeit.reason
    if own not in _GENERAL or (on_turn and reason == "timeout") or forfeit.awaited == "hello":
        return own
    if step in _BY_TWIST:
        return _BY_TWIST[step]
    if step == "games" and not on_turn:
        return cures.BETWEEN_GAMES
    if reason == "illegal_move" and step == "shifts":
        return cures.ONLY_SHIFTS
    if reason == "illegal_move" and step == "games" and is_later_game:
        return cures.FORGET_LAST_GAME
    return own
