"""Feeds the message decoder damaged messages. Any error but its own ends the run with the input.

Usage: python -m tests.benchmarks.fuzz [INPUTS] [SEED]
"""

import json
import random
import sys

import msgpack

from diam_arena.engine.players.replies import BadMessage, check_hello, check_reply, from_json, from_msgpack

MESSAGES = [
    {"type": "hello", "protocol": 1, "token": "k", "name": "ann"},
    {"type": "move", "id": 7, "move": "O@a", "info": "héllo", "later": [1, {"a": None}, 2.5]},
    {"type": "move", "id": 7, "move": "c2d"},
    {"type": "resign", "id": 7},
    {"type": "ok", "id": 7},
]
AWKWARD = [
    *map(
        bytes.fromhex,
        ["c1", "ddffffffff", "dfffffffff", "dbffffffff", "d7ff" + "ff" * 8, "c70cff" + "7f" * 12],
    ),
    *(
        b"\x91" * 1100,
        b"\x81" * 40,
        b"[" * 3000,
        b'{"a":' * 900,
        b"9" * 5000,
        b"NaN",
        b"\\ud800",
        b"\xef\xbb\xbf",
    ),
]


def damage(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        patch = rng.choice([b"", rng.randbytes(1), rng.randbytes(rng.randint(1, 9)), rng.choice(AWKWARD)])
        data[at : at + rng.choice([0, 1, 1, 4])] = patch
    return bytes(data)


def fuzz(inputs, seed):
    """How many inputs were accepted, and how many refused."""
    rng = random.Random(seed)
    accepted = 0
    for _ in range(inputs):
        message = rng.choice(MESSAGES)
        decode, data = rng.choice(
            [(from_msgpack, msgpack.packb(message)), (from_json, json.dumps(message).encode())]
        )
        data = damage(data, rng)
        try:
            if message["type"] == "hello":
                check_hello(decode(data), "k")
            else:
                check_reply(decode(data), 7, message["type"] != "ok")
            accepted += 1
        except BadMessage as error:
            assert str(error).isascii() and len(str(error)) < 500, data
        except BaseException as error:
            error.add_note(f"{decode.__name__}({data!r})")
            raise
    return accepted, inputs - accepted


if __name__ == "__main__":
    inputs, seed = [*map(int, sys.argv[1:]), *[1_000_000, 1][len(sys.argv) - 1 :]]
    print("{:,} inputs accepted and {:,} refused, with no other error.".format(*fuzz(inputs, seed)))
