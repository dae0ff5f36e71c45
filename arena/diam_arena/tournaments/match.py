"""Two bots, judged on pairs of games taken in schedule order.

Games finish out of order, and a quick one is more often a win for the stronger bot or a crash. Taking pairs
as they finish would bias a sequential test, and make its verdict depend on --jobs and on interruptions.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from diam_arena.errors import InputError
from diam_arena.referee.records import GameRecord, GameSpec
from diam_arena.results.ratings import Evidence, Rating, Sprt
from diam_arena.results.ratings.sprt import BOUND
from diam_arena.settings import Settings
from diam_arena.store import Store
from diam_arena.text import count, one_line

OPENINGS = 50
SPRT_OPENINGS = 1000


def match_settings(settings: Settings, sequential: bool) -> Settings:
    """A league's settings, with a match's default length. Raises InputError."""
    if settings.gauntlet or settings.partners != "same":
        raise InputError("A match has no gauntlet and no mixed partners. Drop that setting, or run a league.")
    return Settings.parse({"openings": str(SPRT_OPENINGS if sequential else OPENINGS), **settings.given})


def parse_sprt(bounds: tuple[str, str]) -> Sprt:
    """The test that --sprt asks for. Raises InputError."""
    try:
        elo0, elo1 = map(float, bounds)
    except ValueError:
        raise InputError(
            f'--sprt "{one_line(" ".join(bounds))}": expected two Elo differences, like --sprt 0 50.'
        ) from None
    return Sprt(elo0, elo1)


def pairs_in_order(
    schedule: Iterable[GameSpec], store: Store, playing: Iterator[GameRecord]
) -> Iterator[tuple[GameRecord, GameRecord]]:
    """The two games of each opening. `playing` stores the missing ones, and is advanced only as needed."""

    def stored(spec: GameSpec) -> GameRecord:
        record = store.get(spec.id)
        return record or next(game for game in playing if game.id == spec.id)

    games = map(stored, schedule)
    return zip(games, games, strict=True)


@dataclass
class Match:
    """How `bot` is doing against `rival`."""

    bot: str
    rival: str
    sprt: Sprt | None = None

    def __post_init__(self) -> None:
        self._evidence = Evidence()
        self._games: Counter[float] = Counter()
        self._pairs: Counter[float] = Counter()

    def add(self, first: GameRecord, second: GameRecord) -> None:
        """Count a pair: `bot` is team 0 in `first`, and team 1 in `second`."""
        scores = first.scores[0], second.scores[1]
        self._games.update(scores)
        self._pairs[sum(scores)] += 1
        self._evidence.add(first)
        self._evidence.add(second)
        if self.sprt:
            self.sprt.add(first, second)

    @property
    def games(self) -> int:
        return self._games.total()

    @property
    def decided(self) -> bool:
        return self.sprt is not None and self.sprt.passed is not None

    def progress(self) -> str:
        line = f"{count(self.games, 'game')}: {self._record()}"
        return f"{line}; LLR {self.sprt.llr:.2f}" if self.sprt else line

    def summary(self, finished: bool) -> str:
        """The figures, and then the verdict as the last line. A match cut short gets no verdict."""
        lead = self._evidence.rate([self.bot, self.rival], (self.rival, 0)).by_name.get(self.bot)
        pairs = ", ".join(f"{self._pairs[halves / 2]:,}" for halves in range(5))
        lines = [
            f"{self.bot} against {self.rival}, {count(self.games, 'game')}",
            f"  Games  {self._record()}",
            f"  Pairs  {pairs} (scoring 0, 0.5, 1, 1.5, 2)",
        ]
        if lead:
            lines.append(f"  Elo    {_elo(lead.elo)} (95% interval {_elo(lead.low)} to {_elo(lead.high)})")
            if self.games in (self._games[0], self._games[1]):
                lines.append("         One bot took every point, so the true gap may be wider still.")
        if self.sprt:
            lines.append(
                f"  SPRT   {self.sprt.elo0:g} against {self.sprt.elo1:g} Elo: LLR {self.sprt.llr:.2f} "
                f"(fails at {-BOUND:.2f}, passes at {BOUND:.2f})"
            )
        verdict = self._verdict(lead) if finished else "No verdict, because the match is unfinished."
        return "\n".join([*lines, "", verdict])

    def _record(self) -> str:
        return f"{self._games[1]:,} won, {self._games[0.5]:,} drawn, {self._games[0]:,} lost"

    def _verdict(self, lead: Rating | None) -> str:
        if lead is None:
            return "No verdict, because neither bot started in any game."
        if self.sprt is None:
            if lead.low > 0 or lead.high < 0:
                return f"{self._beyond(0, above=lead.low > 0)}."
            return f"These games do not show whether {self.bot} or {self.rival} is stronger."
        if self.sprt.passed is None:
            return f"Undecided at the cap of {count(self.games, 'game')}: raise --openings to go on."
        if self.sprt.passed:
            return f"Passed: {self._beyond(self.sprt.elo0, above=True)}."
        return f"Failed: {self._beyond(self.sprt.elo1, above=False)}."

    def _beyond(self, elo: float, above: bool) -> str:
        """Says that the bot's lead is above `elo`, or below it."""
        if elo == 0:
            return f"{self.bot} is {'stronger' if above else 'weaker'} than {self.rival}"
        word = "stronger" if elo > 0 else "weaker"
        gap = f"{abs(elo):g} Elo {word} than {self.rival}"
        if (elo > 0) == above:
            return f"{self.bot} is more than {gap}"
        return f"{self.bot} is less than {gap}, if {word} at all"


def _elo(value: float) -> str:
    return f"{value:+z.1f}"
