"""The two ways to an ipc endpoint: ZeroMQ, and the SDK's own socket beside it."""

import os
import socket
import sys
from contextlib import closing
from dataclasses import replace

import msgpack
import pytest
import zmq

from diam_arena.engine.players.channels import NOTHING, IpcChannel
from diam_arena.engine.players.replies import BadMessage
from diam_arena.system import LINUX_FACILITIES
from diam_protocol._for_arena import MESSAGE_BYTES, SHORTCUT_SUFFIX
from tests.engine.players.seating import bot, play

pytestmark = pytest.mark.skipif(not LINUX_FACILITIES, reason="Only Linux has ipc endpoints.")

_SDK_BOT = """
import sys
from diam_protocol import run
def choose(turn):
    seen = turn.position, turn.history, turn.legal_moves, turn.time_ms, turn.random.random()
    turn.info = f"{'zmq' in sys.modules} \\N{SNOWMAN}\\n{seen}"
    return turn.random.choice(turn.legal_moves)
run(choose)
"""
_PATIENCE_MS = 60_000


@pytest.fixture
def channel(tmp_path):
    with closing(IpcChannel(tmp_path / "a")) as channel:
        yield channel


@pytest.fixture
def sdk(channel, tmp_path):
    with socket.socket(socket.AF_UNIX) as sdk:
        sdk.connect(f"{tmp_path}/a{SHORTCUT_SUFFIX}")
        assert channel.receive(_PATIENCE_MS) is NOTHING
        yield sdk


def test_an_sdk_bot_plays_the_same_game_without_loading_pyzmq():
    program = replace(bot("sdk"), command=(sys.executable, "-c", _SDK_BOT))
    quick, usual = (
        play(replace(program, transport=transport), sandboxed=True, plies=6).record
        for transport in ("ipc", "tcp")
    )
    assert not quick.faults and quick.moves == usual.moves
    for without, loaded in zip(quick.infos[::2], usual.infos[::2], strict=True):
        assert without.startswith("False \N{SNOWMAN}")
        assert without.removeprefix("False") == loaded.removeprefix("True")


def test_the_sdks_socket_leaves_no_other_way_in(channel, sdk, tmp_path):
    assert not os.listdir(tmp_path) and not channel.has_couriers


def test_a_hello_over_zeromq_leaves_no_other_way_in(channel, tmp_path):
    with zmq.Context() as context, context.socket(zmq.REQ) as requests:
        requests.connect(channel.endpoint)
        requests.send(msgpack.packb({"type": "hello"}))
        assert channel.receive(_PATIENCE_MS) == {"type": "hello"}
        channel.seal()
    assert not os.listdir(tmp_path) and channel.has_couriers


def test_a_bot_that_leaves_a_request_unread_has_hung_up(channel, sdk):
    channel.send({"type": "start"})
    sdk.close()
    assert channel.receive(_PATIENCE_MS) is NOTHING
    assert "lost its connection" in channel.hang_up()


def test_the_sdks_socket_keeps_the_limit_on_size(channel, sdk):
    sdk.sendall(b" " * (MESSAGE_BYTES + 1))
    with pytest.raises(BadMessage, match="larger than the limit"):
        channel.receive(_PATIENCE_MS)


def test_a_bot_that_sends_an_out_of_band_byte_has_hung_up(channel, sdk):
    sdk.send(b"x", socket.MSG_OOB)
    assert channel.receive(_PATIENCE_MS) is NOTHING
    assert "out-of-band" in channel.hang_up()


def test_a_bad_line_on_the_sdks_socket_is_not_taken_for_a_debug_print(channel, sdk):
    sdk.sendall(b"oops\n")
    with pytest.raises(BadMessage, match=r"on the SDK's socket .* Let only the SDK write"):
        channel.receive(_PATIENCE_MS)
