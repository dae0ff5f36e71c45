"""The shapes of a site's answers. The site fills in those that it has only for the command line."""

from typing import Annotated, Any

from pydantic import AwareDatetime, BaseModel, Field, RootModel

CHECKED = ("players", "move_time", "clock", "start_time", "memory", "fresh_process", "packages")
"""The only settings that a site may give to a check. So it cannot take a guard away."""
SLUG = r"[A-Za-z0-9_-]{1,50}"
_Slug = Annotated[str, Field(pattern=f"^{SLUG}$")]


class Page(BaseModel):
    items: list[dict[str, Any]]
    count: int = Field(0, ge=0)


class Game(RootModel[dict[str, Any]]):
    """A game's fields, which `report.game_file` checks as it does those of a file."""


class Competition(BaseModel):
    slug: _Slug
    is_member: bool = False
    opens_at: AwareDatetime | None = None


class Competitions(BaseModel):
    items: list[Competition]


class Upload(BaseModel):
    id: int
    number: int | None = None
    entrant: str
    status: str
    detail: str = Field("", max_length=100_000)
    hand_in: str = Field("", max_length=10_000)
    score: dict[str, Any] | None = None


class Log(BaseModel):
    seat: int
    log: str


class Logs(BaseModel):
    items: list[Log]


class ProvisionalScore(BaseModel, from_attributes=True):
    status: str
    points: float | None
    maximum: float


class OwnVersion(BaseModel):
    id: int
    number: int
    status: str
    is_cancelled: bool
    is_deleted: bool
    uploaded_at: AwareDatetime
    file_name: str
    games: int
    elo: float | None
    score: ProvisionalScore | None


class HandedIn(BaseModel):
    id: int
    number: int
    lateness: str


class NextRound(BaseModel, from_attributes=True):
    number: int
    name: str
    cut_off: AwareDatetime


class AuthorStatus(BaseModel):
    """How one author stands in a competition. `handed_in` is null unless that is an assignment."""

    competition: _Slug
    title: str
    account: str
    entrant: str | None = None
    standstill: str = ""
    rank: int | None = None
    entrants: int
    is_settled: bool = False
    elo: float | None = None
    elo_low: float | None = None
    elo_high: float | None = None
    versions: list[OwnVersion] = Field([], max_length=100)
    version_count: int = 0
    score: ProvisionalScore | None = None
    handed_in: list[HandedIn] | None = Field(None, max_length=100)
    is_chosen: bool = False
    deadline: AwareDatetime | None = None
    has_extension: bool = False
    closes_at: AwareDatetime | None
    is_open: bool
    next_round: NextRound | None


class CheckTerms(BaseModel):
    """What a competition checks an upload by."""

    settings: dict[str, Any]
    languages: list[str] = Field(max_length=100)
    libraries: dict[str, Any]
    upload_size: int = Field(ge=0, le=1 << 60)
    unpacked_size: int = Field(ge=0, le=1 << 60)
