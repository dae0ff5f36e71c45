"""Decodes and checks what a bot sends. Whatever the bytes, the only error raised is BadMessage."""

import json
from typing import Any

import msgpack

from diam_arena.game import cures
from diam_arena.game.player import Forfeit
from diam_arena.game.records import Diagnosis
from diam_protocol._for_arena import MESSAGE_BYTES, PROTOCOL, TEXT_BYTES, Message, quote

MOST_ITEMS = 4096
MOST_NESTING = 32

_KINDS = {
    bool: "a boolean",
    int: "an integer",
    float: "a float",
    str: "a string",
    bytes: "binary data",
    list: "a list",
    dict: "a map",
    type(None): "nil",
}


class BadMessage(Exception):
    """A breach of the protocol. `what` completes a sentence that starts with the bot's name.

    Where it quotes the bot, `cause` says the same without the quote, so that such faults group together.
    """

    def __init__(self, what: str | None, cure: str = "", *, cause: str = "") -> None:
        what = what or "can no longer be heard."
        super().__init__(f"{what} {cure}".rstrip())
        self._what = what
        self._diagnosis = Diagnosis(cause or what.removesuffix("."), cure=cure)

    def as_forfeit(self) -> Forfeit:
        return Forfeit("protocol_error", self._what, self._diagnosis)


def from_msgpack(data: bytes) -> object:
    try:
        # Without the bounds, a few bytes can declare arrays that take gigabytes.
        return msgpack.unpackb(data, max_array_len=MOST_ITEMS, max_map_len=MOST_ITEMS, strict_map_key=False)
    except msgpack.StackError:
        raise _too_deep() from None
    except (ValueError, TypeError, OverflowError) as error:
        if "exceeds max_" in str(error):
            raise _too_long() from None
        cause = "sent bytes that are not msgpack"
        raise BadMessage(f"{cause}: {quote(data)}.", cures.ONE_MAP, cause=cause) from None


def from_json(line: bytes, where: str = "on stdout", cure: str = cures.DEBUG_PRINT) -> object:
    try:
        value = json.loads(line.decode("utf-8-sig"))
    except RecursionError:
        raise _too_deep() from None
    except ValueError:
        value = None
    if not isinstance(value, dict):
        cause = f"wrote a line {where} that is not a JSON object"
        raise BadMessage(f"{cause}: {quote(line.decode(errors='replace'))}.", cure, cause=cause)
    return value


def too_large() -> BadMessage:
    return BadMessage(f"sent a message larger than the limit of {MESSAGE_BYTES // 1024} KiB.")


def _too_deep() -> BadMessage:
    return BadMessage(f"sent a message nested deeper than the limit of {MOST_NESTING} levels.")


def _too_long() -> BadMessage:
    return BadMessage(f"sent a list or map longer than the limit of {MOST_ITEMS:,} items.")


def _bin_for_str() -> BadMessage:
    return BadMessage("sent text as msgpack bin, where str is due.", cures.STR_NOT_BIN)


def check_hello(value: Any, token: str) -> str | None:
    """Check a hello, and return the name that the bot gives itself, if any."""
    if isinstance(value, dict) and type(value.get("protocol")) is int and value["protocol"] != PROTOCOL:
        raise BadMessage(f"asked for protocol {value['protocol']}, but this arena speaks {PROTOCOL}.")
    if not (
        type(value) is dict
        and (value.get("type"), type(value.get("protocol")), type(value.get("token"))) == ("hello", int, str)
        and _adds_only_plain_text(value, "name")
    ):
        value = _judge(value, ("hello",))
    if value["token"] != token:
        raise BadMessage("said hello with a wrong token.", cures.SEND_TOKEN)
    name: str | None = value.get("name")
    return name


def check_reply(value: Any, request_id: int, to_turn: bool) -> Message:
    """Return `value` as a `move` or `resign` if it answers a turn, and otherwise as an `ok`."""
    if type(value) is dict and type(answered := value.get("id")) is int:
        if answered != request_id:
            what = f"sent a reply with id {quote(answered)} to request {request_id}."
            raise BadMessage(what, cures.ECHO_ID, cause="sent a reply with the wrong id")
        if not to_turn:
            if len(value) == 2 and value.get("type") == "ok":
                return value
        elif (
            value.get("type") == "move"
            and type(value.get("move")) is str
            and (len(value) == 3 or _adds_only_plain_text(value, "info"))
        ):
            return value
    return _judge(value, ("move", "resign") if to_turn else ("ok",))


def _adds_only_plain_text(message: Message, field: str) -> bool:
    """Whether all that `message` has beyond its three required fields is a short, simple text in `field`.

    Nearly every message is so, and skips the models: a worker then never pays to load pydantic.
    """
    text = message.get(field)
    is_plain = text is None or (type(text) is str and text.isascii() and len(text) <= TEXT_BYTES)
    return is_plain and len(message) == 3 + (field in message)


def _judge(value: object, types: tuple[str, ...]) -> Message:
    from pydantic import ValidationError

    from diam_protocol import messages

    _check_shape(value, 1)
    if isinstance(value, dict) and any(isinstance(each, bytes) for each in (*value, value.get("type"))):
        raise _bin_for_str()
    if not isinstance(value, dict) or not all(isinstance(key, str) for key in value):
        what = f"sent {_describe(value).removesuffix(',')}, but a message is a map with string keys."
        raise BadMessage(what, cause="sent a message that is not a map with string keys")
    expected = " or ".join(f'"{name}"' for name in types)
    if value.get("type") not in types:
        got = f"whose type is {quote(value['type'])}" if "type" in value else 'with no "type" field'
        what = f"sent a message {got}, where {expected} was due."
        raise BadMessage(what, cures.REPLY_TYPES, cause=f"sent another message where {expected} was due")
    model = getattr(messages, value["type"].title())
    try:
        checked: Message = model.model_validate(value).model_dump()
    except ValidationError as error:
        problem = error.errors()[0]
        name = problem["loc"][0] if problem["loc"] else "type"
        if name not in value:
            raise BadMessage(f'sent a "{value["type"]}" message with no "{name}" field.') from None
        if isinstance(value[name], bytes) and problem["type"] == "string_type":
            raise _bin_for_str() from None
        expectation = problem["msg"].replace("Input", "it")
        what = f'sent {_describe(value[name])} in the field "{name}": {expectation}.'
        raise BadMessage(what, cause=f'sent a wrong value in the field "{name}"') from None
    return checked


def _check_shape(value: object, depth: int) -> None:
    if isinstance(value, dict | list):
        if depth > MOST_NESTING:
            raise _too_deep()
        if len(value) > MOST_ITEMS:
            raise _too_long()
        for item in value.values() if isinstance(value, dict) else value:
            _check_shape(item, depth + 1)


def _describe(value: object) -> str:
    kind = _KINDS.get(type(value), "an extension value")
    return kind if value is None else f"{kind}, {quote(value)},"
