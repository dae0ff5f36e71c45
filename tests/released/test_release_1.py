"""What release 1 gave its users, which no later one may change. That release wrote release-1.json."""

import inspect
import json
from pathlib import Path

import pytest

import diam_protocol
from diam_arena.bots.finding import find_source, named_apart
from diam_arena.game.ids import second_try_id
from diam_arena.settings import Settings
from diam_arena.tournaments.games import contenders_of, starts_for
from diam_arena.tournaments.round_robin import RoundRobin
from tests.support import flags_of, write

RELEASED = json.loads(Path(__file__).with_name("release-1.json").read_text("utf-8"))


def games_of(bots, given):
    settings = Settings.parse({"openings": 2, **given})
    contenders = contenders_of(named_apart(list(map(find_source, bots)), {}), settings)
    return list(RoundRobin(contenders, starts_for(settings, print), settings, settings.gauntlet))


def digest_of(files, folder):
    for name, text in files.items():
        write(folder / name, text)
    return find_source(folder / "lone.py" if "lone.py" in files else folder).version


def parameters_of(function):
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def sdk_member(name):
    first, _, second = name.partition(".")
    member = getattr(diam_protocol, first)
    return getattr(member, second) if second else member


@pytest.mark.parametrize("case", RELEASED["leagues"], ids=lambda case: json.dumps(case["settings"]))
def test_game_ids_and_seeds_stay(case):
    games = games_of(case["bots"], case["settings"])
    assert {spec.id: " ".join(map(str, spec.seeds)) for spec in games} == case["games"]


def test_the_id_of_a_second_try_stays():
    assert second_try_id(games_of(["random", "greedy"], {})[0].id) == RELEASED["second try"]


@pytest.mark.parametrize(("name", "digest"), RELEASED["built-in"].items())
def test_a_built_in_bots_version_stays(name, digest):
    assert find_source(name).version == digest


@pytest.mark.parametrize("case", RELEASED["bots"], ids=lambda case: " ".join(case["files"]))
def test_a_bots_digest_stays(case, tmp_path):
    assert digest_of(case["files"], tmp_path) == case["digest"]


@pytest.mark.parametrize(("name", "released"), RELEASED["sdk"].items())
def test_the_sdk_takes_every_call_that_it_took(name, released):
    member = sdk_member(name)
    if released is not None:
        now = parameters_of(member)
        by_place = [each for each in released if each[1] != "KEYWORD_ONLY"]
        assert now[: len(by_place)] == by_place
        assert [each for each in released if each not in now] == []
        assert [each for each in now if each not in released and each[2] is None] == []


@pytest.mark.parametrize(("command", "flags"), RELEASED["flags"].items())
def test_every_flag_stays(command, flags):
    assert set(flags.split()) <= flags_of(command)
