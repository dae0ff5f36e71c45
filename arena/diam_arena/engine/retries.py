"""Which stored games are played again: those that --retry names, and those of a bot that now starts."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from diam_arena.engine.tournament import Tournament
from diam_arena.errors import InputError
from diam_arena.game.ids import retry_id, second_try_id
from diam_arena.game.records import FORFEITS, GameRecord, GameSpec
from diam_arena.results.store import Run, Store
from diam_arena.results.store.search import GameFilter, game_ids, latest_tries, latest_try, never_started
from diam_arena.text import one_line

REASONS = (*FORFEITS, "resign", "diam", "repetition", "move_limit")
_KINDS = ("game", "bot", "reason")
_SHORTEST_ID = 4


class GameTries:
    """Each try of a game is stored under an id of its own, and the latest is the one that counts."""

    def __init__(
        self, store: Store, run: Run, try_out: Callable[[GameSpec], GameRecord], notify: Callable[[str], None]
    ) -> None:
        """`run` may have no number yet. `try_out` plays a game and stores nothing. Raises InputError."""
        self.first_tries: dict[str, str] = {}
        """For the id of each new try, that of the game's first."""
        self._try_out, self._notify = try_out, notify
        self._latest = latest_tries(store)
        number = run.number or store.run_number + 1
        self.named = tries_named(store, run)
        self._unstarted = never_started(store, number)
        self._starts: dict[str, bool] = {}

    def choose(self, games: Iterable[GameSpec]) -> None:
        """Give a new try to each of `games` that is due one. Call it once for each game."""
        for spec in games if self.named or self._unstarted else ():
            last = self.id_of(spec.id)
            if last in self.named or any(
                self._now_starts(each, spec) for each in self._unstarted.get(last, ())
            ):
                self._latest[spec.id] = retry_id(last)
                self.first_tries[retry_id(last)] = spec.id

    def id_of(self, first_try: str) -> str:
        return self._latest.get(first_try, first_try)

    def _now_starts(self, name: str, spec: GameSpec) -> bool:
        if name not in self._starts:
            record = self._try_out(replace(spec, max_plies=len(spec.opening) + 1))
            failed = {record.seats[each.seat] for each in record.faults if each.reason == "no_start"}
            self._starts[name] = name not in failed
            if self._starts[name]:
                self._notify(
                    f"{name} starts now, so the games that it lost for not starting are played again."
                )
        return self._starts[name]


def tries_named(store: Store, run: Run) -> set[str]:
    """The ids of the tries that the run's --retry replaces, if it has their games. Raises InputError."""
    since = _first_run_of(store, run.retry, run.number or store.run_number + 1)
    return {game for word in run.retry for game in games_named(store, word, run.names, since, run.teams)}


def _first_run_of(store: Store, retry: Sequence[str], number: int) -> int:
    """An interrupted retry goes on as the same one, and so passes over the games that it has played."""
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
    """Whether `word` is a game, a bot or a reason, and which. Raises InputError."""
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
        raise InputError(f'--retry "{text}" could be a {" or a ".join(found)}. Write {choices}.')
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


# Only bots that started in their check play, so a failure to start is likely to be the machine's load too.
_WORTH_A_SECOND_TRY = ("timeout", "no_start")


class SecondTries(Tournament):
    def __init__(self, games: Collection[GameSpec], *, list_both: bool) -> None:
        """Unless `list_both`, the run's tables leave out a first try that has a second."""
        self.tries: dict[str, list[str]] = {}
        """For the id of each of `games`, the ids of its stored tries. The last is the one that counts."""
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
        if spec.id not in self._first_of and any(f.reason in _WORTH_A_SECOND_TRY for f in record.faults):
            self._doubtful.add(spec.id)

    def voided(self) -> Iterable[str]:
        return () if self._list_both else self._doubtful
