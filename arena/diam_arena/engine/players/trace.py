"""Messages as the JSON lines of --trace. A bot's message may be any value at all."""

import json


def as_json(message: object) -> str:
    try:
        return json.dumps(message, default=repr, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        return '"(a value that JSON cannot show)"'


def trace_line(bot: str, seat: int, sender: str, message: object) -> str:
    head = json.dumps({"bot": bot, "seat": seat, "from": sender})
    return f'{head[:-1]}, "message": {as_json(message)}}}'
