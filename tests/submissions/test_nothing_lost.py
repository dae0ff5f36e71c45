"""A bot keeps all that it runs from, is known by its content, and no choice is made in silence."""

import subprocess
import tarfile
import tracemalloc

import pytest

from diam_arena.bots.finding import find_source
from diam_arena.bots.source import expand
from diam_arena.submissions import take_in, take_upload, unpacking
from tests.course.made_up_class import PDF, bot, starter, tar_of, write_tree, zip_of

BOT, OTHER = bot(), bot(salt=1)
ELF = b"\x7fELF made up"


def uploaded(tmp_path, files):
    write_tree(tmp_path, {"hw.zip": zip_of(files)})
    return take_upload(tmp_path / "hw.zip", tmp_path / "out")


def reads(expression, imports=""):
    """It passes for a bot, but only prints what it read."""
    return f"import os, sys\nfrom pathlib import Path\n{imports}\nprint({expression})  # DIAM_ENDPOINT\n"


def output(submission, tmp_path):
    """Of a copy that has only the files that count, as a game has."""
    source = find_source(submission.bot)
    copy = write_tree(tmp_path / "copy", {name: (source.folder / name).read_bytes() for name in source.files})
    return subprocess.check_output(expand(source.recipe.run), cwd=copy, text=True).strip()


@pytest.mark.parametrize(
    "files",
    [
        {"src/bot.py": reads("(Path(__file__).parent.parent / 'data/w.csv').read_text()"), "data/w.csv": "7"},
        {"src/bot.py": reads("open('data/w.csv').read()"), "data/w.csv": "7"},
        {"a/b/main.py": reads("open(os.path.join('..', 'w.csv')).read()"), "a/w.csv": "7", "x.txt": ""},
        {"src/bot.py": reads("open('own').read() + open('../w').read()"), "src/own": "", "w": "7"},
        {
            "src/bot.py": reads("n + m", "from lib.a import n\nfrom b import m"),
            "lib/a.py": "n=3",
            "src/b.py": "m=4",
        },
        {"src/bot.py": reads("next(Path(__file__).parents[1].glob('*.bi?')).read_text()"), "w.bin": "7"},
        {"agent.py": reads("open('book.md').read()"), "book.md": "7"},
        {"x/p/go.py": reads("open('../w').read()", "from . import a"), "x/p/a.py": "", "w": "7"},
        {
            "mine/bot.toml": 'name = "me"\nrun = ["{python}", "bot.py", "../w.csv"]',
            "mine/bot.py": reads("open(sys.argv[1]).read()"),
            "w.csv": "7",
        },
        {"random.py": reads("random.choice('7')", "import random"), "notes.txt": ""},
        {"bot.py": reads("a.n", "sys.path += ['site-packages']\nimport a"), "site-packages/a.py": "n = 7"},
    ],
)
def test_a_bot_reaches_the_files_beside_and_above_it(tmp_path, files):
    assert output(uploaded(tmp_path, files), tmp_path) == "7"


def test_a_file_handed_in_beside_the_archive(tmp_path):
    code = reads("(Path(__file__).parent / 'w.csv').read_text()")
    files = {"a_1_70_hw.zip": zip_of({"bot.py": code}), "a_1_71_w.csv": "7"}
    (submission,) = take_in(write_tree(tmp_path / "in", files), tmp_path / "out").submissions
    assert output(submission, tmp_path) == "7"


def test_a_bot_that_looks_at_nothing_else_is_the_one_that_its_author_has(tmp_path):
    submission = uploaded(tmp_path, {"src/bot.py": BOT, "data/w.csv": "7"})
    assert submission.bot == submission.folder / "src"


def test_a_built_bot_that_names_a_file_above_its_manifest_is_a_concern(tmp_path):
    files = {f"c/{name}": data for name, data in starter("c").items()}
    submission = uploaded(tmp_path, files | {"c/strategy.c": 'fopen("../w.csv")', "w.csv": ""})
    assert [concern.kind for concern in submission.concerns] == ["files"]


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize(
    ("files", "extra"),
    [
        ({"bot.toml": 'run = ["node", "bot.js"]', "bot.js": ""}, "node_modules/a/node_modules/b/bot.py"),
        ({"bot.toml": 'run = ["java", "-jar", "target/bot.jar"]', "pom.xml": ""}, "target/bot.jar"),
        ({"bot.toml": 'run = ["./bot"]', "Makefile": ""}, "bot"),
        ({"bot.toml": 'run = ["./bot"]\nbuild = ["chmod", "+x", "bot"]', "Makefile": ""}, "bot"),
        ({"bot.py": BOT + b"ENGINE = './engine'", "Makefile": ""}, "engine"),
    ],
)
def test_a_ready_built_bot_is_the_same_as_in_a_league(tmp_path, files, extra, zipped):
    own = write_tree(tmp_path / "own", files)
    without = find_source(own).digest
    (write_tree(own, {extra: ELF}) / extra).chmod(0o755)
    submission = uploaded(tmp_path, files | {extra: ELF}) if zipped else take_upload(own, tmp_path / "out")
    assert find_source(submission.bot).digest == find_source(own).digest != without


def test_libraries_that_a_build_fetches_are_left_out_and_too_many_are_no_zero(tmp_path, monkeypatch):
    library = {"node_modules/a.js": "1" * 100}
    assert not (uploaded(tmp_path / "a", starter("javascript") | library).folder / "node_modules").exists()
    monkeypatch.setattr(unpacking, "MAX_SPARED_BYTES", 99)
    assert uploaded(tmp_path / "b", {"bot.toml": 'run = ["node", "bot.js"]'} | library).undecided


def test_a_link_to_the_students_own_file_becomes_a_copy(tmp_path):
    link = tarfile.TarInfo("w.csv")
    link.type, link.linkname = tarfile.SYMTYPE, "runs/best.csv"
    files = {"bot.py": reads("open('w.csv').read()"), "runs/best.csv": "7", "w.csv": link}
    submission = take_upload(write_tree(tmp_path, {"a.tgz": tar_of(files)}) / "a.tgz", tmp_path / "out")
    assert output(submission, tmp_path) == "7" and not (submission.folder / "w.csv").is_symlink()


@pytest.mark.parametrize(
    ("files", "runs"),
    [
        ({"mybot.txt": BOT.decode().encode("utf-16")}, "mybot.py"),
        ({"bot": BOT, "report.pdf": PDF}, "bot.py"),
        ({"main.txt": bot(search="from search import best"), "search.py": ""}, "./main.py"),
    ],
)
def test_python_by_another_name_is_a_bot_and_a_concern(tmp_path, files, runs):
    submission = uploaded(tmp_path, files)
    assert find_source(submission.bot).recipe.run[-1] == runs
    assert [concern.kind for concern in submission.concerns] == ["choice"]


@pytest.mark.parametrize(
    "data",
    [b'{"cells": [], "nbformat": 4}', b"Here it is:\n" + BOT, b"#include <stdio.h>\n", ELF, b"7z\xbc\xaf"],
)
def test_other_code_by_another_name_is_no_zero(tmp_path, data):
    assert uploaded(tmp_path, {"homework.dat": data}).undecided


def kit(**changed):
    files = {
        f"bot-{each}/{name}": data for each in ("python", "c", "go") for name, data in starter(each).items()
    }
    return files | {"HANDOUT.md": BOT, "rubric.toml": ""} | changed


@pytest.mark.parametrize("file", ["bot-python/bot.py", "bot-go/strategy.go", "bot-c/extra.c"])
def test_the_only_changed_starter_in_a_kit_is_the_bot(tmp_path, file):
    submission = uploaded(tmp_path, kit(**{file: BOT}))
    assert submission.bot == (submission.folder / file).parent
    assert [concern.kind for concern in submission.concerns] == ["choice"]


def test_a_kit_with_two_changed_starters_or_none_is_undecided(tmp_path):
    assert uploaded(tmp_path / "a", kit()).undecided
    assert uploaded(tmp_path / "b", kit(**{"bot-python/bot.py": BOT, "bot-c/strategy.c": ""})).undecided


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"bot.py": BOT, "bot_final.py": OTHER}, "The bot is bot.py, not bot_final.py."),
        (starter("python") | {"bot.py": BOT, "new/bot.py": OTHER}, "The bot is bot.py, not new/bot.py."),
        ({"bot.py": BOT, "final.txt": OTHER}, "The bot is bot.py, not final.txt."),
        (starter("c") | {"strategy_v2.c": ""}, "The bot is strategy.c, not strategy_v2.c."),
        ({"bot.toml": 'run = ["{python}", "a.py"]', "a.py": BOT, "b.py": OTHER}, None),
        *((starter(language), None) for language in ("python", "cpp", "java", "ruby")),
    ],
)
def test_a_choice_among_programs_is_a_concern(tmp_path, files, said):
    assert [concern.text for concern in uploaded(tmp_path, files).concerns] == [said] * bool(said)


@pytest.mark.parametrize("name", ["bot.py", "bot.toml", "strategy.c"])
def test_a_file_of_millions_of_words_costs_little_more_than_its_size(tmp_path, name):
    write_tree(tmp_path, {"hw.zip": zip_of({name: b"ab\n" * 2_000_000})})
    tracemalloc.start()
    try:
        take_upload(tmp_path / "hw.zip", tmp_path / "out")
        assert tracemalloc.get_traced_memory()[1] < 30 << 20
    finally:
        tracemalloc.stop()
