"""Each common slip, made by a real bot in a real game, gets its cause and its cure."""

import pytest

from diam_arena.bots.finding import find_source
from diam_arena.bots.source import with_heap
from diam_arena.engine.players.table import GameTable
from diam_arena.game import cures
from diam_arena.game.records import GameSpec
from diam_arena.game.referee import play_game
from diam_arena.settings import Limits
from tests.bots.builds.building import Site, bot
from tests.bots.misbehaving import raw, stdio
from tests.support import need, sdk_bot, write


class FirstMover:
    def end(self, message):
        pass

    def start(self, message):
        pass

    def move(self, message, limit):
        return message["legal_moves"][0], None, 0.0


def faults_of(path, sandboxed=False, **limits):
    site = Site(sandboxed)
    program = site.prepare(path)
    limits = Limits(**{"move_ms": 60_000, "start_ms": 60_000} | limits)
    spec = GameSpec("0", (program.name, "rival"), (), 0, (0, 0), (limits, limits), 2, (program.version, ""))
    with GameTable({program.key: program}, site.sandbox) as table:
        player = table.seat(spec)[0]
        return table.retry_stalls(lambda: play_game(spec, [player, FirstMover()])).faults


def fault_of(path, **options):
    [fault] = faults_of(path, **options)
    assert fault.headline in fault.detail.partition("\n")[0]
    assert fault.diagnosis.cure in fault.detail
    assert fault.detail.endswith(fault.diagnosis.log)
    assert len(fault.detail.encode()) <= 1000
    return fault


def cure_of(path, **options):
    return fault_of(path, **options).diagnosis.cure


def test_an_exception_is_the_headline_and_only_the_bots_frames_are_shown(tmp_path):
    sdk_bot(tmp_path / "bot.py", "print('é' * 5000)\nreturn {}[25]")
    fault = fault_of(tmp_path, sandboxed=True)
    assert (fault.headline, fault.diagnosis.cure) == ("KeyError: 25, at bot.py line 6", "")
    assert "diam_protocol" not in fault.detail


def test_the_bots_line_outlasts_a_deep_library_and_a_long_message(tmp_path):
    write(tmp_path / "bot.py", "import json\n\njson.loads('[1]', parse_int=lambda _: int('x' * 3000))")
    assert fault_of(tmp_path).diagnosis.place == "bot.py line 3"
    write(tmp_path / "bot.py", "import re\nre.compile('(' * 40 + 'a**')")
    fault = fault_of(tmp_path)
    assert fault.diagnosis.place == "bot.py line 2"
    assert "re.compile('('" in fault.detail


@pytest.mark.parametrize(
    ("code", "limits"),
    [
        ("reply['move'] = str(os.getpid())", {}),
        ("reply['id'] += os.getpid()", {}),
        ("print(os.getpid())", {}),
        ("raise KeyError(object())", {}),
        ("import time; print(os.getpid(), file=sys.stderr); time.sleep(60)", {"move_ms": 20}),
    ],
)
def test_faults_of_one_kind_share_a_headline(tmp_path, code, limits):
    folder = stdio(code)(tmp_path)
    one, other = (fault_of(folder, **limits) for _ in range(2))
    assert one.headline == other.headline == one.diagnosis.headline != ""


def test_a_forgotten_or_a_needless_stdio(tmp_path):
    write(stdio()(tmp_path / "lines") / "bot.toml", 'run = ["{python}", "main"]')
    assert cure_of(tmp_path / "lines") == cures.USE_STDIO
    sdk_bot(bot(tmp_path / "sdk", run=["{python}", "bot.py"], transport="stdio") / "bot.py", setup="pass")
    assert cure_of(tmp_path / "sdk") == cures.USE_SOCKET


@pytest.mark.parametrize(
    "make",
    [
        raw(setup="hello = {key.encode(): value for key, value in hello.items()}"),
        raw("reply['move'] = b'O@a'"),
    ],
)
def test_msgpack_bin_in_place_of_str(tmp_path, make):
    assert cure_of(make(tmp_path / "bot")) == cures.STR_NOT_BIN


@pytest.mark.parametrize("sandboxed", [False, True])
@pytest.mark.parametrize(
    ("manifest", "text"),
    [
        ({"run": ["./go.sh"]}, "#!/bin/sh\r\ntrue\r\n"),
        ({"run": ["./go.sh"]}, "#!/usr/bin/env sh\r\ntrue\r\n"),
        ({"run": ["sh", "go.sh"]}, "cd .\r\nexec true\r\n"),
        ({"build": ["./go.sh"]}, "#!/bin/sh\r\ntrue\r\n"),
    ],
)
def test_a_script_with_windows_line_ends(tmp_path, manifest, text, sandboxed):
    script = bot(tmp_path, **manifest) / "go.sh"
    script.write_bytes(text.encode())
    script.chmod(0o755)
    assert cure_of(tmp_path, sandboxed=sandboxed) == cures.LINE_ENDS.format("go.sh")


@pytest.mark.parametrize("name", ["bot.py", "helper.py"])
def test_python_saved_as_windows_1252(tmp_path, name):
    write(tmp_path / "bot.py", "import helper")
    (tmp_path / name).write_bytes("\nname = 'café'\n".encode("cp1252"))
    found = fault_of(tmp_path).diagnosis
    assert (found.place, found.cure) == (f"{name} line 2", cures.SAVE_AS_UTF8.format(name))


@pytest.mark.parametrize("helper", ["def pick(): pass", "from diam_protocol import Turn"])
def test_a_helper_named_random(tmp_path, helper):
    write(tmp_path / "random.py", helper)
    sdk_bot(tmp_path / "bot.py")
    assert cure_of(tmp_path) == cures.RENAME_MODULE.format("random.py")


def test_a_lone_file_named_random_is_no_clash(tmp_path):
    assert cure_of(write(tmp_path / "random.py", "import random\nrandom.pick()")) == ""


@pytest.mark.parametrize(
    ("code", "cure"),
    [
        ("import helper", cures.LETTER_CASE.format("Helper.py")),
        ("open('data/book.txt')", cures.LETTER_CASE.format("Data/book.txt")),
        ("open('../book.txt')", cures.OWN_FILES_ONLY),
        ("open('never.txt')", ""),
        ("import no_such_module", cures.ADD_PACKAGE.format("no_such_module")),
        ("import winreg", ""),
        ("def choose(turn): pass", cures.CALL_RUN),
        ("input()", cures.NO_KEYBOARD),
        ("breakpoint()\npass", cures.NO_BREAKPOINT),
        ("def a(): b()\ndef b(): a()\na()", cures.END_RECURSION),
        ("import ctypes\nctypes.string_at(0)", cures.BAD_ADDRESS),
    ],
)
def test_a_cure_fits_or_is_left_out(tmp_path, code, cure):
    for name, text in {"bot.py": code, "Helper.py": "", "Data/book.txt": ""}.items():
        write(tmp_path / name, text)
    assert cure_of(tmp_path) == cure


@pytest.mark.parametrize("run", [["{python}", "Main.py"], ["./Main.py"]])
def test_a_command_in_the_wrong_letter_case(tmp_path, run):
    assert cure_of(bot(tmp_path, {"main.py": ""}, run=run)) == cures.LETTER_CASE.format("main.py")


@pytest.mark.parametrize(("code", "name"), [("import helper", "helper"), ("open('book.txt')", "book.txt")])
def test_a_lone_file_has_no_neighbours(tmp_path, code, name):
    write(tmp_path / "helper.py", "")
    write(tmp_path / "book.txt", "")
    assert cure_of(write(tmp_path / "mine.py", code)) == cures.PASS_FOLDER.format(name)


def test_writing_to_its_own_folder(tmp_path):
    write(tmp_path / "bot.py", "open('learnt.txt', 'w')")
    assert cure_of(tmp_path, sandboxed=True) == cures.READ_ONLY


def test_what_the_copy_leaves_out_is_named_and_the_cured_bot_is_a_new_version(tmp_path):
    folder, shared = tmp_path / "bot", write(tmp_path / "shared.py", "")
    write(folder / "bot.py", "import shared\nopen('weights.orig')")
    write(folder / "weights.orig", "1")
    (folder / "shared.py").symlink_to("../shared.py")
    versions = [find_source(folder).version]
    assert cure_of(folder) == cures.REPLACE_LINK.format("shared.py")
    shared.replace(folder / "shared.py")
    versions.append(find_source(folder).version)
    assert cure_of(folder) == cures.RENAME_LEFT_OUT.format("weights.orig")
    (folder / "weights.orig").rename(folder / "weights.txt")
    assert len({*versions, find_source(folder).version}) == 3


def test_only_a_bot_that_does_not_know_the_hello_is_told_it(tmp_path):
    slow = sdk_bot(tmp_path / "slow.py", setup="time.sleep(60)")
    assert cure_of(slow, start_ms=50) == cures.SLOW_START
    assert cure_of(write(tmp_path / "mute.py", "import time; time.sleep(60)"), start_ms=50) == cures.SAY_HELLO


def test_a_failed_build_is_headed_by_its_first_error(tmp_path):
    need("cc")
    bot(tmp_path, {"strategy.c": "int main(void) {\n  return 0\n}"}, build=["cc", "strategy.c"])
    assert fault_of(tmp_path).headline.startswith("strategy.c:2: expected ';'")


def test_the_heap_follows_the_limit_and_is_left_alone_without_one():
    command = ["java", "-Xmx{heap_mb}m", "Main"]
    assert with_heap(command, {"DIAM_MEMORY_MB": "256"}) == ["java", "-Xmx160m", "Main"]
    assert with_heap(command, {"DIAM_MEMORY_MB": "32"})[1] == "-Xmx16m"
    assert with_heap(command, {}) == ["java", "Main"]
