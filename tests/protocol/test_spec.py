"""Holds the spec, the schema and the vectors to the code."""

import json
import re
import tomllib

import jsonschema
import msgpack
import pytest
from pydantic import ValidationError

from diam_arena.bots.manifest import parse_manifest
from diam_arena.engine.players import replies
from diam_arena.game.records import FORFEITS
from diam_protocol import Game, _wire, messages
from tests.support import ROOT, games, league

SPEC = (ROOT / "protocol/SPEC.md").read_text()
SCHEMA = json.loads((ROOT / "protocol/schema.json").read_text())
VALIDATOR = jsonschema.validators.validator_for(SCHEMA)(SCHEMA)
VECTORS = json.loads((ROOT / "protocol/vectors/messages.json").read_text())
MODELS = {name.lower(): getattr(messages, name) for name in messages.__all__}


def check(message):
    VALIDATOR.validate(message)
    model = MODELS[message["type"]].model_validate(message)
    return model.model_dump(exclude_unset=True)


def test_the_schema_is_the_generated_one():
    assert messages._schema() == SCHEMA, "run: python -m diam_protocol.messages > protocol/schema.json"
    VALIDATOR.check_schema(SCHEMA)


@pytest.mark.parametrize("name", MODELS)
def test_the_spec_lists_every_field_and_says_which_are_optional(name):
    section = SPEC.split(f"### `{name}`")[1].split("\n#")[0]
    listed = {
        field: "optional" in kind for field, kind in re.findall(r"^\| `(\w+)` \| (.*?) \|", section, re.M)
    }
    fields = MODELS[name].model_fields
    assert listed == {field: not info.is_required() for field, info in fields.items() if field != "type"}


def test_the_spec_states_the_limits_and_reasons():
    for figure in (f"{_wire.MESSAGE_BYTES:,} bytes", f"{_wire.TEXT_BYTES:,} bytes", str(_wire.UNTIMED_MS)):
        assert figure in SPEC
    assert f"{replies.MOST_ITEMS:,} items" in SPEC and f"{replies.MOST_NESTING} levels" in SPEC
    assert all(f"`{reason}`" in SPEC for reason in FORFEITS)


def test_the_exchange_is_what_the_arena_would_send():
    shown = re.findall(r"```json\n(.*?)```\s+```hex\n(.*?)```", SPEC, re.S)
    exchange = [json.loads(text) for text, _ in shown]
    assert (
        [msgpack.unpackb(bytes.fromhex(data)) for _, data in shown] == exchange == list(map(check, exchange))
    )
    _, start, _, turn, move, end, _, _ = exchange
    game = Game(turn["history"])
    sent = json.loads(json.dumps(_wire.turn_message(game, game.position.legal_moves(), 1000)))
    assert sent | {"id": 2} == turn
    assert _wire.start_message(start["game"], 2, 0, 200, start["seed"]) | {"id": 1} == start
    game.play(move["move"])
    assert _wire.end_message(game, *game.outcome()) | {"id": 3} == end


@pytest.mark.parametrize("case", VECTORS["valid"], ids=lambda case: case["shows"])
def test_valid_vectors(case):
    assert replies.from_msgpack(bytes.fromhex(case["msgpack"])) == case["json"]
    assert check(case["json"]).items() <= case["json"].items()


@pytest.mark.parametrize("case", VECTORS["invalid"], ids=lambda case: case["shows"])
def test_invalid_vectors(case):
    message = replies.from_msgpack(bytes.fromhex(case["msgpack"]))
    assert message == case["json"]
    with pytest.raises(jsonschema.ValidationError):
        VALIDATOR.validate(message)
    for model in MODELS.values():
        with pytest.raises(ValidationError):
            model.model_validate(message)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_bot_written_from_the_spec_plays_and_hears_only_valid_messages(tmp_path, players):
    bot = ROOT / "tests/protocol/spec_bot.py"
    league(tmp_path, bot, "random", "--players", players, "--clock", "100s+1s", "--trace", "--jobs", 1)
    assert [game["faults"] for game in games(tmp_path)] == [[], []]
    seen = set()
    for path in (tmp_path / "logs").glob("*.trace.jsonl"):
        for line in map(json.loads, path.read_text().splitlines()):
            assert check(line["message"]) == line["message"]
            seen.add(line["message"]["type"])
    assert seen == {"hello", "start", "ok", "turn", "move", "end"}


def test_the_specs_manifest_is_sound():
    (text,) = re.findall(r"```toml\n(.*?)```", SPEC, re.S)
    _, recipe = parse_manifest(tomllib.loads(text), "SPEC.md")
    assert (recipe.run, recipe.transport) == (("perl", "bot.pl"), "stdio")
