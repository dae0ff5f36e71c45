"""Protocol 1's messages as pydantic models. `python -m diam_protocol.messages` prints the JSON Schema.

The SDK does not import this module, so bots do not pay for pydantic.
"""

import json
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter

from diam_protocol._board import MOST_PLIES
from diam_protocol._wire import LARGEST_INT, PROTOCOL, cut

__all__ = ["End", "Hello", "Move", "Ok", "Quit", "Resign", "Start", "Turn"]

_Count = Annotated[int, Field(ge=0, le=LARGEST_INT)]
_Id = Annotated[_Count, Field(description="New for each request, and echoed in the reply.")]
_Players = Annotated[int, Field(ge=2, le=4)]
_Seat = Annotated[int, Field(ge=0, le=3)]
_Team = Annotated[int, Field(ge=0, le=1)]
_MaxPlies = Annotated[int, Field(ge=1, le=MOST_PLIES, description="The game is drawn at this ply.")]
_Colour = Literal["O", "R", "M", "B"]
_Stack = Annotated[str, Field(pattern=r"^[ORMB]{0,4}$")]
_Spelling = Annotated[str, Field(pattern=r"^([ORMB]@[a-h]|[a-h][1-4][a-h]|pass)$")]
_History = Annotated[list[_Spelling], Field(description="Every move from the empty board.")]
_Text = Annotated[str, AfterValidator(cut), Field(description="Cut to 1,000 bytes.")]


class _Message(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, extra="ignore", defer_build=True)


class Hello(_Message):
    """A bot's first message."""

    type: Literal["hello"]
    protocol: Annotated[int, Field(ge=PROTOCOL, le=PROTOCOL)]
    token: Annotated[str, Field(description="The value of DIAM_TOKEN.")]
    name: _Text | None = None


class Move(_Message):
    """A bot's answer to a turn."""

    type: Literal["move"]
    id: _Id
    move: Annotated[str, Field(description="One of the turn's legal_moves.")]
    info: _Text | None = None


class Resign(_Message):
    """A bot's answer to a turn that gives up the game for its team."""

    type: Literal["resign"]
    id: _Id


class Ok(_Message):
    """A bot's answer to any request but turn and quit."""

    type: Literal["ok"]
    id: _Id


class Start(_Message):
    """A game begins."""

    type: Literal["start"]
    id: _Id
    game: str
    players: _Players
    seat: _Seat
    team: _Team
    colours: Annotated[list[_Colour], Field(description="The colours that this seat places.")]
    max_plies: _MaxPlies
    seed: _Count


class Turn(_Message):
    """The arena asks for a move."""

    type: Literal["turn"]
    id: _Id
    players: _Players
    seat: _Seat
    team: _Team
    ply: _Count
    max_plies: _MaxPlies
    board: Annotated[list[_Stack], Field(min_length=8, max_length=8, description="Cells a to h.")]
    reserve: Annotated[dict[_Colour, Annotated[int, Field(ge=0, le=4)]], Field(min_length=4)]
    history: _History
    legal_moves: Annotated[list[_Spelling], Field(min_length=1, description="Sorted by byte value.")]
    time_ms: Annotated[_Count, Field(description="The most that this move may take.")]
    clock_ms: _Count | None = None
    increment_ms: _Count | None = None


class End(_Message):
    """A game is over."""

    type: Literal["end"]
    id: _Id
    winner: _Team | None = None
    reason: Annotated[str, Field(description="Later versions may add reasons.")]
    history: _History
    detail: _Text | None = None


class Quit(_Message):
    """The bot should exit, without a reply."""

    type: Literal["quit"]
    detail: _Text | None = None


def _schema() -> dict[str, Any]:
    message = Annotated[Hello | Move | Resign | Ok | Start | Turn | End | Quit, Field(discriminator="type")]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"Diam Arena protocol {PROTOCOL}",
        **TypeAdapter(message).json_schema(),
    }


if __name__ == "__main__":
    print(json.dumps(_schema(), indent=2))
