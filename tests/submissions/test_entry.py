"""The bot is found among a student's files, and really runs; where that would be a guess, it is not."""

import os
import subprocess
import sys
import tomllib

import msgpack
import pytest
import zmq

from diam_arena.submissions import Intake, take_in
from diam_protocol import play_game
from tests.course.made_up_class import PDF, MadeUpClass, bot, starter, write_tree, zip_of

BOT, OTHER = bot(), bot(salt=1)
SEARCH = "def best(position, moves, depth):\n    return moves[0]\n"
LIBRARY = "def choose(turn):\n    return turn.legal_moves[0]\n"
CALLER = "import diam_protocol as dp\nfrom bot import choose\ndp.run(choose)\n"


def using(module):
    return bot(search=f"from {module} import best")


def hand_in(tmp_path, files, entry=None, platform="moodle"):
    prefix = {"moodle": "A_1_assignsubmission_file/", "canvas": "a_1_{}_"}[platform]
    members = {prefix.format(at) + name: data for at, (name, data) in enumerate(files.items())}
    write_tree(tmp_path, {"class.zip": zip_of(members)})
    return take_in(
        tmp_path / "class.zip", tmp_path / "out", Intake({"1": entry} if entry else {})
    ).submissions[0]


def command(path):
    if path.is_file():
        return [sys.executable, path.name]
    run = ["{python}", "bot.py"]
    if (path / "bot.toml").exists():
        run = tomllib.loads((path / "bot.toml").read_text(encoding="utf-8"))["run"]
    return [sys.executable if word == "{python}" else word for word in run]


def assert_says_hello(path):
    with zmq.Context() as context, context.socket(zmq.REP) as socket:
        socket.linger = 0
        port = socket.bind_to_random_port("tcp://127.0.0.1")
        environment = os.environ | {"DIAM_ENDPOINT": f"tcp://127.0.0.1:{port}", "DIAM_TOKEN": "made-up"}
        with subprocess.Popen(
            command(path), cwd=path if path.is_dir() else path.parent, env=environment
        ) as process:
            try:
                while not socket.poll(20):
                    assert process.poll() is None
                assert msgpack.unpackb(socket.recv())["type"] == "hello"
            finally:
                process.kill()


@pytest.mark.parametrize(
    ("files", "platform", "runs"),
    [
        ({"main.py": using("search"), "search.py": SEARCH, "test_main.py": BOT}, "moodle", "./main.py"),
        ({'-x "é".py': using("search"), "search.py": SEARCH}, "moodle", "./-x _é_.py"),
        ({"bot-2.py": using("search"), "search-1.py": SEARCH}, "canvas", "bot.py"),
        ({"bot-3f2b8c1e-0a4d-4c6e-9b7a-5d1e2f3a4b5c.py": BOT}, "canvas", "bot.py"),
        ({"Bot (1).PY": using("search"), "search (2).py": SEARCH}, "moodle", "bot.py"),
        ({"bot.py.txt": BOT}, "moodle", "bot.py"),
        (
            {
                "bot-1.py": BOT + b'\nopen("book.json")',
                "book-1.json": "",
                "bot-1.toml": 'run = ["{python}", "bot.py"]',
            },
            "canvas",
            "bot.py",
        ),
        ({"agent.py": b'open("w-1.json")\n' + BOT, "w-1.json": ""}, "canvas", "./agent.py"),
        ({"agent.py": b'open("book.zip")\n' + BOT, "book.zip": zip_of({"a": ""})}, "canvas", "./agent.py"),
        ({"bot.py": LIBRARY, "main.py": CALLER}, "moodle", "./main.py"),
        (
            {"a.zip": zip_of({"ai/__init__.py": "", "ai/go.py": using(".s"), "ai/s.py": SEARCH})},
            "moodle",
            "ai.go",
        ),
        ({"a.zip": zip_of({"x/src/ai/bot.py": using("ai.s"), "x/src/ai/s.py": SEARCH})}, "moodle", "ai.bot"),
        ({"bot.py": BOT, "hw.zip": zip_of({"hw/bot.py": BOT, "hw/report.pdf": PDF})}, "moodle", "bot.py"),
        ({"hw.zip": zip_of({"bot.py": BOT, "old/bot.py": OTHER, "sparring.py": OTHER})}, "moodle", "bot.py"),
        ({"agent.py": BOT, "plot.py": "import subprocess\nsubprocess.run([])"}, "moodle", "./agent.py"),
    ],
)
def test_python_bots_are_found_and_start(tmp_path, files, platform, runs):
    submission = hand_in(tmp_path, files, platform=platform)
    assert submission.problem is None
    assert command(submission.bot)[-1] == runs
    assert_says_hello(submission.bot)


def test_a_lone_file_needs_no_manifest_even_if_it_is_broken(tmp_path):
    submission = hand_in(tmp_path, {"agent.py": "def (", "report.pdf": PDF})
    assert (submission.bot, submission.notes) == (submission.folder / "agent.py", ())


@pytest.mark.parametrize(
    ("files", "candidates"),
    [
        ({"a.py": BOT, "b.py": OTHER}, ("a.py", "b.py")),
        ({"a.py": "x = 1", "b.py": "x = 2"}, ("a.py", "b.py")),
        ({"bot-1.py": BOT, "bot-2.py": OTHER}, ("bot-1.py", "bot-2.py")),
        ({"bot.py": BOT, "bot-2.py": OTHER}, ("bot-2.py", "bot.py")),
        ({"bot.py": LIBRARY, "a.py": OTHER}, ("a.py", "bot.py")),
        ({"hw.zip": zip_of({"v1/bot.py": BOT, "v2/bot.py": OTHER})}, ("v1/bot.py", "v2/bot.py")),
        ({"bot.py": BOT, "hw.zip": zip_of({"bot.py": OTHER})}, ("bot.py", "hw/bot.py")),
        ({"a.py": BOT, "hw.zip": zip_of({"bot.py": OTHER})}, ("a.py", "hw/bot.py")),
        ({"hw.zip": zip_of({"a.py": BOT, "old/bot.py": OTHER})}, ("a.py", "old/bot.py")),
        ({"bot.toml": starter("python")["bot.toml"], "mine.py": BOT}, ("mine.py",)),
        ({**starter("python"), "mine.py": BOT}, ("bot.py", "mine.py")),
    ],
)
def test_a_choice_is_left_to_the_teacher(tmp_path, files, candidates):
    submission = hand_in(tmp_path, files, platform="canvas")
    assert (submission.bot, submission.undecided, submission.candidates) == (None, True, candidates)
    assert all(name in submission.problem for name in candidates)
    for name in candidates:
        chosen = hand_in(tmp_path, files, name, "canvas")
        runs = chosen.bot if chosen.bot.is_file() else chosen.bot / command(chosen.bot)[-1]
        assert runs == submission.folder / name


@pytest.mark.parametrize("entry", ["v2", "v2/", "v2\\bot.py", "./V2/Bot.py"])
def test_entry_points_as_teachers_type_them(tmp_path, entry):
    submission = hand_in(tmp_path, {"v1/bot.py": BOT, "v2/bot.py": OTHER}, entry)
    assert submission.bot == submission.folder / "v2"


@pytest.mark.parametrize("entry", ["c.py", "bot.py", "../../secret.py", "notes.txt"])
def test_a_wrong_entry_point_is_the_teachers_to_mend(tmp_path, entry):
    write_tree(tmp_path, {"secret.py": BOT})
    submission = hand_in(tmp_path, {"v1/bot.py": BOT, "v2/bot.py": OTHER, "notes.txt": ""}, entry)
    assert (submission.bot, submission.undecided) == (None, True)
    assert entry in submission.problem
    assert "v1/bot.py, v2/bot.py" in submission.problem


def test_an_entry_point_for_nobody_is_noted(tmp_path):
    download = take_in(MadeUpClass(2).moodle_zip(tmp_path), tmp_path / "out", Intake({"99": "bot.py"}))
    assert download.notes == ("An entry point is set for ids that no submission has: 99.",)


def test_the_made_up_bots_grow_stronger_with_depth():
    def player(depth):
        names = {"__name__": "made_up"}
        exec(bot(depth), names)
        return names["choose"]

    for weaker in (0, 1):
        games = [play_game(player(weaker), player(weaker + 1), seed=seed) for seed in range(20)]
        winners = [game.outcome().winner for game in games]
        assert winners.count(1) > 2 * winners.count(0)


def needed(files):
    return {name: data for name, data in files.items() if name not in ("README.md", ".gitignore")}


def unpacked(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@pytest.mark.parametrize("language", ["c", "cpp", "cpp_stdio", "go", "java", "javascript", "ruby", "rust"])
@pytest.mark.parametrize("loss", ["manifest", "folders", "all but the strategy"])
def test_a_starter_is_made_whole_again(tmp_path, language, loss):
    files = starter(language)
    strategy = next(name for name in files if "strategy." in name.lower() and not name.endswith("hpp"))
    files[strategy] += b"\n\n"
    if loss == "manifest":
        sent = {"hw.zip": zip_of({f"hw/{name}": data for name, data in files.items() if name != "bot.toml"})}
    elif loss == "folders":
        files = {name: data for name, data in files.items() if not name.startswith(".")}
        parts = {name: name.rpartition("/")[2].partition(".") for name in needed(files)}
        sent = {f"{stem}-2{dot}{suffix}": files[name] for name, (stem, dot, suffix) in parts.items()}
    else:
        sent = {strategy.rpartition("/")[2]: files[strategy]}
        files = starter("cpp") | {strategy: files[strategy]} if language == "cpp_stdio" else files
    submission = hand_in(tmp_path, sent, platform="canvas")
    assert needed(unpacked(submission.bot)) == needed(files)
    assert submission.notes


@pytest.mark.parametrize(
    ("files", "undecided", "problem"),
    [
        ({"report.pdf": PDF}, False, "There is no code, only report.pdf."),
        ({"hw.zip": zip_of({})}, False, "The submission holds no files."),
        ({"hw.rar": b"Rar!"}, True, "hw.rar cannot be unpacked: only zip and tar archives can."),
        ({"hw.zip": b"Rar!\x1a\7\0"}, True, "hw.zip is a RAR or 7z archive under another name."),
        ({"hw.ipynb": "{}"}, True, "hw.ipynb is a notebook, and a bot must be a program, such as bot.py."),
        ({"Main.hs": "main"}, True, "There is code (Main.hs), but no bot.toml says how to run it."),
    ],
)
def test_why_there_is_no_bot(tmp_path, files, undecided, problem):
    submission = hand_in(tmp_path, files)
    assert (submission.bot, submission.undecided, submission.problem) == (None, undecided, problem)
