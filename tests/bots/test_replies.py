import json

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from diam_arena.engine.players.replies import BadMessage, check_hello, check_reply, from_json, from_msgpack
from diam_protocol import messages
from tests.benchmarks.fuzz import fuzz

SCALARS = st.none() | st.booleans() | st.integers(-1, 8) | st.floats(6, 8) | st.text() | st.binary()
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=4
)


@st.composite
def near(draw, message):
    """`message`, with a few of its fields dropped, changed or added."""
    message = dict(message)
    for key in draw(st.lists(st.sampled_from([*message, "later"]), max_size=2)):
        message[key] = draw(VALUES)
        if draw(st.booleans()):
            del message[key]
    return message


def accepts(check, *arguments):
    try:
        check(*arguments)
    except (BadMessage, ValidationError):
        return False
    return True


@given(near({"type": "move", "id": 7, "move": "O@a", "info": "x"}) | near({"type": "ok", "id": 7}))
def test_replies_are_accepted_exactly_when_the_models_accept_them(message):
    value = from_msgpack(msgpack.packb(message))
    for model, to_turn in ((messages.Move, True), (messages.Ok, False)):
        assert accepts(check_reply, value, 7, to_turn) == (
            accepts(model.model_validate, value) and value["id"] == 7
        )


@given(near({"type": "hello", "protocol": 1, "token": "k", "name": "x"}))
def test_hellos_are_accepted_exactly_when_the_model_accepts_them(message):
    assert accepts(check_hello, message, "k") == (
        accepts(messages.Hello.model_validate, message) and message["token"] == "k"
    )


@pytest.mark.parametrize("wrong", [True, 1.0, "1"])
def test_only_an_integer_is_an_id(wrong):
    for message, to_turn in (({"type": "ok"}, False), ({"type": "move", "move": "O@a"}, True)):
        with pytest.raises(BadMessage, match='field "id"'):
            check_reply(message | {"id": wrong}, 1, to_turn)


def test_half_a_surrogate_pair_never_gets_past_the_decoder():
    line = json.dumps({"type": "move", "id": 1, "move": "O@a", "info": "\ud800"}).encode()
    assert check_reply(from_json(line), 1, True)["info"] == "?"


def test_the_decoder_raises_only_its_own_error():
    accepted, refused = fuzz(20_000, seed=1)
    assert accepted > 100 and refused > 100
