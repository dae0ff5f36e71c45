"""The tries of a game: which one counts, and when another is due.

Each try is stored under an id of its own. A stored game is played again if --retry or the site names it, if a
contest finds it from a trial, or if its bot never started and now does. In grading, `SecondTries` also gives
a game that was lost on time one more try within the run.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from diam_arena.engine.tournament import Tournament
from diam_arena.errors import InputError
from diam_arena.game.ids import retry_id, second_try_id
from diam_arena.game.records import FORFEITS, GameRecord, GameSpec
from diam_arena.results.store import Run, Store
from diam_arena.results.store.search import (
    GameFilter,
    game_ids,
    latest_tries,
    latest_try,
    never_started,
    unguarded_tries,
)
from diam_arena.text import one_line

REASONS = (*FORFEITS, "resign", "diam", "repetition", "move_limit")
_KINDS = ("game", "bot", "reason")
_SHORTEST_ID = 4


class GameTries:
    """What a store holds of each game, which is known by the id of its first try. The latest try counts."""

    def __init__(self, store: Store, run: Run | None = None) -> None:
        """Look at the store as `run` does, which may have no number yet. Raises InputError."""
        self.first_tries: dict[str, str] = {}
        """The id of the game's first try, by the id of each new try."""
        self.named = tries_named(store, run) if run else set()
        """The ids of the stored tries that are to be replaced."""
        self._store = store
        self._latest = latest_tries(store)
        self._unstarted = never_started(store, (run and run.number) or store.run_number + 1)

    def id_of(self, first_try: str) -> str:
        """Return the id of the try that counts, whether or not it is stored yet."""
        return self._latest.get(first_try, first_try)

    def record_of(self, first_try: str) -> GameRecord | None:
        """Return the try that counts, if it is stored."""
        return self._store.get(self.id_of(first_try))

    def is_to_play(self, first_try: str) -> bool:
        """Whether the game has no stored try, or has one that is to be replaced."""
        last = self.id_of(first_try)
        return last in self.named or not self._store.has(last)

    def unstarted_in(self, first_try: str) -> Sequence[str]:
        """Return the bots that lost this game in a run in which they never started."""
        return self._unstarted.get(self.id_of(first_try), ())

    def is_graded(self, spec: GameSpec) -> bool:
        """Whether grading would leave the game alone, since it has every try that it is due."""
        for first_try in (spec.id, second_try_id(spec.id)):
            record = self.record_of(first_try)
            if not record or record.id in self.named or self.unstarted_in(first_try):
                return False
            if not _deserves_a_second_try(record):
                break
        return True

    def choose(self, games: Iterable[GameSpec], now_starts: Callable[[str, GameSpec], bool]) -> None:
        """Give a new try to each of `games` that is due one. Call it once for each game."""
        if not (self.named or self._unstarted):
            return
        for spec in games:
            last = self.id_of(spec.id)
            if last in self.named or any(now_starts(name, spec) for name in self.unstarted_in(spec.id)):
                self._latest[spec.id] = retry_id(last)
                self.first_tries[retry_id(last)] = spec.id


def tries_named(store: Store, run: Run) -> set[str]:
    """Return the ids of the tries that `run` replaces: those that --retry names, and in a contest a trial's.

    Raises InputError.
    """
    since = _first_run_of(store, run.retry, run.number or store.run_number + 1)
    named = {game for word in run.retry for game in games_named(store, word, run.names, since, run.teams)}
    return named | unguarded_tries(store, run)


def _first_run_of(store: Store, retry: Sequence[str], number: int) -> int:
    """Return the run in which this retry began, so that an interrupted one repeats no game."""
    for earlier in list(store.runs()) if retry else ():
        if earlier.number < number:
            if earlier.finished or set(earlier.retry) != set(retry):
                break
            number = earlier.number
    return number


def games_named(
    store: Store, word: str, names: Sequence[str], before_run: int, teams: Mapping[str, Sequence[str]] = {}
) -> list[str]:
    kind, text = _meaning(store, word, [*teams, *names])
    if kind == "game":
        return latest_try(store, store.find(text).id, before_run)
    if kind == "bot":
        bots = teams.get(text, [text])
        return [game for bot in bots for game in game_ids(store, GameFilter(name=bot), before_run)]
    return game_ids(
        store, GameFilter(fault=text) if text in FORFEITS else GameFilter(reason=text), before_run
    )


def _meaning(store: Store, word: str, names: Sequence[str]) -> tuple[str, str]:
    """Return whether `word` means a game, a bot or a reason, and which one. Raises InputError."""
    prefix, colon, text = word.partition(":")
    kinds: Sequence[str] = [prefix]
    if not colon or prefix not in _KINDS:
        kinds, text = _KINDS, word
    text = one_line(text)
    is_id = len(text) >= (_SHORTEST_ID if len(kinds) > 1 else 1) and bool(store.starting_with(text))
    fits = {"game": is_id, "bot": text in names, "reason": text in REASONS}
    found = [kind for kind in kinds if fits[kind]]
    if len(found) > 1:
        choices = " or ".join(f"{kind}:{text}" for kind in found)
        raise InputError(f'--retry "{text}" could be a {" or a ".join(found)}.', f"Write {choices}.")
    if not found:
        wanted = {
            "game": "the start of a stored game's id",
            "bot": f"an entrant ({one_line(', '.join(names))})",
            "reason": f"a reason ({', '.join(REASONS)})",
        }
        raise InputError(
            f'--retry "{one_line(word)}": expected {", or ".join(map(wanted.__getitem__, kinds))}.'
        )
    return found[0], text


def _deserves_a_second_try(record: GameRecord) -> bool:
    # Only bots that started in their check play, so a failure to start is likely to be the machine's too.
    return any(fault.reason in ("timeout", "no_start") for fault in record.faults)


class SecondTries(Tournament):
    """Graded games. One that is lost on time is played once more, alone, and that second try counts."""

    def __init__(self, games: Collection[GameSpec], *, list_both: bool) -> None:
        """Take the games. Unless `list_both`, the tables leave out a first try that has a second."""
        self.tries: dict[str, list[str]] = {}
        """The ids of each game's stored tries, by the game's id. The last is the one that counts."""
        self._games, self._list_both = games, list_both
        self._has_begun = False
        self._awaited = len(games)
        self._doubtful: set[str] = set()
        self._again: deque[GameSpec] | None = None
        self._first_of: dict[str, str] = {}

    @property
    def length(self) -> int:
        is_over = not self._awaited and self._again is not None and not self._again
        return len(self._games) + (0 if is_over and not self._list_both else len(self._doubtful))

    def next_games(self) -> Iterable[GameSpec]:
        if not self._has_begun:
            self._has_begun = True
            return self._games
        if self._awaited:
            return ()
        if self._again is None:
            self._again = deque(spec for spec in self._games if spec.id in self._doubtful)
        if not self._again:
            return ()
        first = self._again.popleft()
        second = replace(first, id=second_try_id(first.id))
        self._first_of[second.id], self._awaited = first.id, 1
        return [second]

    def add(self, spec: GameSpec, record: GameRecord) -> None:
        self._awaited -= 1
        self.tries.setdefault(self._first_of.get(spec.id, spec.id), []).append(record.id)
        if spec.id not in self._first_of and _deserves_a_second_try(record):
            self._doubtful.add(spec.id)

    def voided(self) -> Iterable[str]:
        return () if self._list_both else self._doubtful
