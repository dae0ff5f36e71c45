"""How a match stands, and what can be said of it."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from diam_arena.game.records import GameRecord
from diam_arena.results.ratings import Evidence, Rating, Sprt
from diam_arena.results.ratings.sprt import BOUND
from diam_arena.text import count


@dataclass
class MatchScore:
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

    @property
    def verdict(self) -> str | None:
        if self.sprt is None or self.sprt.passed is None:
            return None
        return "pass" if self.sprt.passed else "fail"

    def lead(self) -> Rating | None:
        return self._evidence.rate([self.bot, self.rival], (self.rival, 0)).by_name.get(self.bot)

    def conclusion(self, finished: bool) -> str:
        """The verdict as a sentence. A match cut short gets none."""
        return (
            self._verdict(self.lead())
            if finished or self.decided
            else "No verdict, because the match is unfinished."
        )

    def data(self, finished: bool) -> dict[str, Any]:
        lead, sprt = self.lead(), self.sprt
        return {
            "verdict": self.verdict,
            "conclusion": self.conclusion(finished),
            "lead": lead and {"elo": lead.elo, "elo_low": lead.low, "elo_high": lead.high},
            "pairs": [self._pairs[halves / 2] for halves in range(5)],
            "sprt": sprt and {"elo0": sprt.elo0, "elo1": sprt.elo1, "llr": sprt.llr},
        }

    def progress(self) -> str:
        line = f"{count(self.games, 'game')}: {self._record()}"
        return f"{line}; LLR {self.sprt.llr:.2f}" if self.sprt else line

    def summary(self, finished: bool) -> str:
        """The figures, and then the verdict as the last line."""
        lead = self.lead()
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
        return "\n".join([*lines, "", self.conclusion(finished)])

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
        """Say that the bot's lead is above `elo`, or below it."""
        if elo == 0:
            return f"{self.bot} is {'stronger' if above else 'weaker'} than {self.rival}"
        word = "stronger" if elo > 0 else "weaker"
        gap = f"{abs(elo):g} Elo {word} than {self.rival}"
        if (elo > 0) == above:
            return f"{self.bot} is more than {gap}"
        return f"{self.bot} is less than {gap}, if {word} at all"


def _elo(value: float) -> str:
    return f"{value:+z.1f}"
