"""`new` writes a working bot, never overwrites, and says what to do next."""

import os
import resource
import shlex

import pytest

from diam_arena.bots.finding import find_source
from diam_arena.bots.starters import STRATEGY_FILES, starter_files, write_starter
from tests.support import arena, write


@pytest.mark.parametrize("name", ["-my bot's", "greedy"])
def test_the_command_that_it_prints_checks_the_new_bot(tmp_path, name):
    printed = arena("new", "--", name, cwd=tmp_path).stdout
    assert f"Edit {name}/bot.py" in printed
    program, command, bot = shlex.split(printed.splitlines()[1])
    assert (program, command) == ("diam-arena", "check")
    assert bot == f"./{name}"
    assert "passed" in arena(command, bot, "--move-time", "60s", "--start-time", "60s", cwd=tmp_path).stdout


@pytest.mark.parametrize("language", STRATEGY_FILES)
def test_each_starter_is_whole(tmp_path, language):
    write_starter(tmp_path / "a/b", language)
    files = find_source(tmp_path / "a/b").files
    assert {"bot.toml", ".gitignore", "README.md", STRATEGY_FILES[language]} <= set(files)
    assert (".mvn/jvm.config" in files) == (language == "java")


def test_the_stdio_starter_shares_rules_and_strategy(tmp_path):
    arena("new", tmp_path, "--lang", "C++", "--stdio")
    assert find_source(tmp_path).recipe.transport == "stdio"
    for name in ("rules.cpp", "rules.hpp", "strategy.cpp", "strategy.hpp"):
        assert (tmp_path / name).read_bytes() == starter_files("cpp")[name]
    assert not (tmp_path / "Makefile").exists()


def test_it_goes_into_a_fresh_repository(tmp_path):
    write(tmp_path / ".git/HEAD", "")
    assert "diam-arena check .\n" in arena("new", ".", cwd=tmp_path).stdout


@pytest.mark.parametrize("name", ["bot/bot.py", "bot/notes.txt", "bot/.gitignore", "bot"])
def test_it_never_overwrites(tmp_path, name):
    precious = write(tmp_path / name, "precious")
    before = set(tmp_path.rglob("*"))
    assert "already" in arena("new", tmp_path / "bot", status=2).stderr
    assert (set(tmp_path.rglob("*")), precious.read_text()) == (before, "precious")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["a", "--lang", "rsut"], 'Did you mean "rust"?'),
        (["a", "--lang", "../builtin"], "The choices are: python, c, cpp"),
        (["a", "--lang", "go", "--stdio"], "has no stdio form"),
        ([f"{os.devnull}/a"], "Choose another folder"),
        (["a/" + "n" * 300], "Choose another folder"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, arguments, words):
    assert words in arena("new", *arguments, status=2, cwd=tmp_path).stderr
    assert not os.listdir(tmp_path)


def test_a_write_that_fails_leaves_nothing(tmp_path):
    def small_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    options = {"cwd": tmp_path, "preexec_fn": small_files_only, "env": {"PYTHONDONTWRITEBYTECODE": "1"}}
    assert "Free some space" in arena("new", "a/b", "--lang", "java", status=1, **options).stderr
    assert not os.listdir(tmp_path)
