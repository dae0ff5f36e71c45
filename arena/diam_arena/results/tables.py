"""A run's tables as plain data, which the terminal, the files and the pages all show.

A `bot` here is a row of the table: an entrant, or a team of two.
"""

from dataclasses import dataclass, field

from diam_arena.game.records import Fault, GameRecord
from diam_arena.results.ratings import Rating, Ratings


@dataclass(slots=True)
class Scoreline:
    games: int = 0
    wins: int = 0
    draws: int = 0

    @property
    def losses(self) -> int:
        return self.games - self.wins - self.draws

    @property
    def points(self) -> float:
        return self.wins + self.draws / 2

    def add(self, other: "Scoreline") -> None:
        self.games += other.games
        self.wins += other.wins
        self.draws += other.draws

    def add_game(self, points: float) -> None:
        self.games += 1
        self.wins += points == 1
        self.draws += points == 0.5


@dataclass(frozen=True)
class Standing:
    """A row of standings.csv. The ratings are None for a bot with no rated game."""

    rank: int
    bot: str
    games: int
    wins: int
    draws: int
    losses: int
    forfeits: int
    points: float
    """The bot's points, which in a Swiss include those of its bye."""
    sonneborn_berger: float
    elo: float | None
    elo_low: float | None
    elo_high: float | None
    tie_break: str | None = None
    """What settled the rank of a bot that is level with another, like "Buchholz", or else "shared"."""
    buchholz: float | None = None
    """The Buchholz score. Only a Swiss has this and `byes`."""
    byes: int | None = None
    seed: int | None = None
    """The bot's seed. Only a knockout has this and `reached`."""
    reached: str | None = None
    """How far the bot came, like "Champion" or "Quarter-finals"."""


@dataclass
class Forfeits:
    """One bot's forfeits with one reason and headline, with the first as an example."""

    bot: str
    """The entrant at fault, even in a team."""
    record: GameRecord
    fault: Fault
    games: int = 0


@dataclass(frozen=True)
class Meeting:
    """The games of two bots in one round, or one bot's bye."""

    sides: tuple[str, ...]
    """The sides that meet. In a knockout, the upper line of the bracket is first."""
    points: tuple[float, ...]
    games: tuple[str, ...]
    """The ids of the meeting's stored games."""
    finished: bool
    winner: str | None
    """The side that won. It is None while the meeting is unfinished, and for a level meeting of a Swiss."""
    settled: str | None = None
    """A sentence on how the meeting was settled, if the points of its usual games did not name the winner."""
    place: int = 0
    """The place in the round, from 0. In a bracket, the winners at places 2n and 2n + 1 meet at place n."""
    for_third: bool = False
    """Whether this is the meeting for third place, which is beside the final and no part of the bracket."""
    forfeits: tuple[int, ...] = ()
    """How many games each side forfeited. A bye has no entry."""

    @property
    def is_bye(self) -> bool:
        return len(self.sides) == 1


@dataclass(frozen=True)
class RoundMeetings:
    number: int
    name: str
    """The round's name, like "Round 2" or "Semi-finals"."""
    meetings: list[Meeting]
    """The round's meetings, of which there are none until it is paired."""


@dataclass(frozen=True)
class Versus:
    """How a bot that ran a gauntlet did against one opponent."""

    bot: str
    opponent: str
    score: Scoreline
    gap: Rating | None
    """The bot's lead in Elo, with its 95% interval."""


@dataclass(frozen=True)
class Tables:
    standings: list[Standing]
    crosstable: dict[tuple[str, str], Scoreline]
    """The first bot's score in games against the second. Bots that never met have no entry."""
    partnerships: list[tuple[tuple[str, ...], Scoreline]]
    """Each partnership's score, with the best first. It is empty unless partners were mixed."""
    forfeits: list[Forfeits]
    ratings: Ratings
    games: int
    format: str = "round-robin"
    """The league's format: "round-robin", "gauntlet", "swiss", "knockout" or "ladder"."""
    ranked_by: tuple[str, ...] = ("points",)
    """What ranks the bots, in words: "points", "rating" or "the round reached", and then the tie-breaks."""
    columns: tuple[str, ...] = ()
    """The fields of Standing after `tie_break` that this format fills."""
    ties: list[str] = field(default_factory=list)
    """A sentence or two on what broke the tie, for each set of bots that are level."""
    rounds: list[RoundMeetings] = field(default_factory=list)
    """The rounds of a Swiss or a knockout, with those still to come."""
    gauntlet: list[Versus] = field(default_factory=list)
    teams: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Each team's entrants. Games name those, and every table here names the team."""
    pairs: int = 0
    """How often two sides have played an opening both ways round."""
    same_side_pairs: int = 0
    """How many of `pairs` had the same side of the board win both games."""
    moves_ms: float = 0.0
    """The time charged for all moves."""
    waited_ms: float = 0.0
    """The time that was not charged, because the machine kept bots waiting."""
