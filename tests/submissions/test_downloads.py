"""Downloads are told apart, and every student in them is accounted for."""

import shutil
import zipfile

import pytest

from diam_arena.bots.finding import find_source
from diam_arena.errors import InputError
from diam_arena.submissions import is_download, take_in
from tests.course.made_up_class import PDF, MadeUpClass, bot, starter, tar_of, write_tree, zip_of

MADE = MadeUpClass()
BOT = bot()


def zipped(tmp_path, files, name="download.zip"):
    return write_tree(tmp_path, {name: zip_of(files)}) / name


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_ino) for path in folder.rglob("*") if path.is_file()}


def assert_as_expected(download, key, students=MADE.students):
    found = {submission.id: submission for submission in download.submissions}
    assert sorted(found) == sorted(getattr(student, key) for student in students)
    assert len({submission.folder for submission in found.values()}) == len(students)
    for student in students:
        submission = found[getattr(student, key)]
        assert (submission.bot is None) == (student.outcome in ("undecided", "no_code")), submission
        assert (submission.bot is None) == (submission.problem is not None)
        assert submission.undecided == (student.outcome == "undecided")
        assert submission.group is None
        assert submission.bot is None or (
            find_source(submission.bot).files and not is_download(submission.bot)
        )


@pytest.mark.parametrize("style", ["folders", "old", "flat"])
def test_moodle(tmp_path, style):
    download = take_in(MADE.moodle_zip(tmp_path, style=style), tmp_path / "out")
    assert download.description == "MADEUP101-Diam bot-501.zip is a Moodle download with 30 submissions."
    assert (download.kind, download.notes) == ("moodle", ())
    assert_as_expected(download, "moodle_id")
    assert {s.id: s.student for s in download.submissions} == {s.moodle_id: s.name for s in MADE.students}


def test_canvas(tmp_path):
    download = take_in(MADE.canvas_zip(tmp_path), tmp_path / "out")
    assert download.kind == "canvas"
    assert_as_expected(download, "canvas_id")
    assert [(s.id, s.student) for s in download.submissions if s.late] == [("41012", "madeupstudent12")]


def test_repositories_and_files(tmp_path):
    repositories = take_in(MADE.repositories(tmp_path), tmp_path / "a")
    files = take_in(MADE.files(tmp_path), tmp_path / "b")
    assert (repositories.kind, files.kind) == ("repositories", "files")
    assert_as_expected(repositories, "repository")
    assert_as_expected(files, "login", MADE.lone())


@pytest.mark.parametrize(("method", "key"), [("moodle_zip", "moodle_id"), ("canvas_zip", "canvas_id")])
def test_unpacked_beside_the_zip_and_the_gradebook(tmp_path, method, key):
    path = getattr(MADE, method)(tmp_path / "hw3")
    with zipfile.ZipFile(path) as archive:
        archive.extractall(path.with_suffix(""))
    write_tree(path.parent, {"grades.csv": "", ".DS_Store": ""})
    assert_as_expected(take_in(path.with_suffix(""), tmp_path / "a"), key)
    download = take_in(path.parent, tmp_path / "b")
    assert_as_expected(download, key)
    assert "grades.csv" in download.notes[0]
    assert "DS_Store" not in download.notes[0]


def test_a_folder_that_holds_only_the_zip(tmp_path):
    assert_as_expected(take_in(MADE.moodle_zip(tmp_path / "hw3").parent, tmp_path / "out"), "moodle_id")


def test_blind_marking(tmp_path):
    moodle = take_in(MADE.moodle_zip(tmp_path, blind=True), tmp_path / "a")
    assert [s.student for s in moodle.submissions] == [f"Participant {s.moodle_id}" for s in MADE.students]
    canvas = take_in(MADE.canvas_zip(tmp_path, anonymous=True), tmp_path / "b")
    assert [s.id for s in canvas.submissions] == [f"anon_x{s.number:04}" for s in MADE.students]
    assert [s.id for s in canvas.submissions if s.late] == ["anon_x0012"]
    assert "cannot be filled in" in canvas.notes[0]


def test_moodle_groups_old_and_default(tmp_path):
    members = {"Red-Team-Made-up A_1": 1, "Red-Team-Made-up B_2": 1, "Red-Fox-Made-up C_3": 2}
    files = {f"{name}_assignsubmission_file_/bot.py": bot(salt=salt) for name, salt in members.items()}
    download = take_in(zipped(tmp_path, files), tmp_path / "a")
    assert {s.id: s.group for s in download.submissions} == {"1": "Red-Team", "2": "Red-Team", "3": None}
    files = {"Default group_assignsubmission_file/bot.py": BOT, "Red_4_assignsubmission_file/bot.py": BOT}
    assert [s.id for s in take_in(zipped(tmp_path, files), tmp_path / "b").submissions] == [
        "Default group",
        "4",
    ]


def test_texts_and_links_are_submissions_too(tmp_path):
    moodle = {
        "A_1_assignsubmission_onlinetext/onlinetext.html": "See my repository.",
        "B_2_assignsubmission_onlinetext/onlinetext.html": "Enjoy.",
        "B_2_assignsubmission_file/bot.py": BOT,
    }
    canvas = {"a_1_link.html": "", "b_2_70_my_2_bots_3_.py": BOT}
    for name, files in (("moodle", moodle), ("canvas", canvas)):
        text, code = take_in(zipped(tmp_path, files), tmp_path / name).submissions
        assert (text.id, text.undecided, code.id, code.problem) == ("1", True, "2", None)
        assert "text or a link" in text.problem


def test_a_student_who_sent_only_junk_is_still_listed(tmp_path):
    moodle = {"A_1_assignsubmission_file_bot.pyc": "", "B_2_assignsubmission_file/pyvenv.cfg": ""}
    canvas = {"a_1_70_bot.pyc": "", "b_2_71_.DS_Store": "", "._b_2_71_x": ""}
    for name, files in (("moodle", moodle), ("canvas", canvas)):
        download = take_in(zipped(tmp_path, files), tmp_path / name)
        assert [(s.id, s.bot) for s in download.submissions] == [("1", None), ("2", None)]


def test_a_class_with_a_bot_py_among_it_is_one_bot_and_says_so(tmp_path):
    download = take_in(write_tree(tmp_path / "in", {"bot.py": BOT, "ann.py": BOT}), tmp_path / "out")
    assert (download.kind, download.submissions[0].notes) == ("single", ("The bot is bot.py, not ann.py.",))


MODULAR = bot(search="from search import best")


@pytest.mark.parametrize(
    ("files", "kind", "ids"),
    [
        ({"bot.py": BOT, "old/bot.py": BOT}, "single", ["in"]),
        ({"main.py": MODULAR, "search.py": ""}, "single", ["in"]),
        ({"agent.py": BOT, "test_agent.py": ""}, "single", ["in"]),
        ({"src/bot.py": BOT, "tests/test_bot.py": "", "README.md": ""}, "single", ["in"]),
        ({name: data for name, data in starter("rust").items() if name != "bot.toml"}, "single", ["in"]),
        ({"a_1_2_b.py": BOT, "c/bot.py": BOT, "d/bot.py": BOT}, "repositories", ["a_1_2_b", "c", "d"]),
        ({"ann.py": BOT}, "files", ["ann"]),
        ({"ann/bot.py": BOT}, "repositories", ["ann"]),
        ({"ann/src/bot.py": BOT, "ann/tests/test_bot.py": ""}, "repositories", ["ann"]),
        ({"ann.py": BOT, "random.py": "broken"}, "files", ["ann", "random"]),
        (
            {"ann.py": BOT, "setup.py": BOT, "bo.zip": zip_of({"bot.py": BOT})},
            "files",
            ["ann", "bo", "setup"],
        ),
        ({"ann.py": BOT, "ann/bot.py": BOT, "bo/.git/HEAD": ""}, "repositories", ["ann", "ann.py", "bo"]),
        ({"hw/ann/bot.py": BOT, "hw/bo/bot.py": BOT}, "repositories", ["ann", "bo"]),
        ({"hw_26_3_ann.py": BOT, "hw_26_3_bo.py": BOT}, "files", ["hw_26_3_ann", "hw_26_3_bo"]),
        ({"ann.py": BOT, "bo.py": BOT, "env/pyvenv.cfg": "", "env/bin/x.py": ""}, "files", ["ann", "bo"]),
    ],
)
def test_kinds_of_folder(tmp_path, files, kind, ids):
    download = take_in(write_tree(tmp_path / "in", files), tmp_path / "out")
    assert (download.kind, [submission.id for submission in download.submissions]) == (kind, ids)
    assert all(submission.bot or submission.id == "bo" for submission in download.submissions)


def test_a_single_bot_as_a_file_or_an_archive(tmp_path):
    files = {"ann.py": BOT, "hw3.zip": zip_of({"hw3/bot.py": BOT}), "hw4.tgz": tar_of({"agent.py": BOT})}
    for name in files:
        download = take_in(write_tree(tmp_path, files) / name, tmp_path / "out")
        assert (download.kind, download.description) == ("single", f"{name} is a single bot.")
        assert download.submissions[0].bot.exists()


def test_is_download(tmp_path):
    write_tree(
        tmp_path, {"a/bot.py": "", "b/bot.toml": "", "c.py": "", "d.ZIP": "", "e.toml": "", "f/.DS_Store": ""}
    )
    names = ["a", "b", "c.py", "d.ZIP", "e.toml", "f", "greedy", "x" * 300, "."]
    assert [name for name in names if is_download(tmp_path / name)] == ["d.ZIP", "."]


def test_ids_that_differ_only_in_case_or_punctuation_get_their_own_folders(tmp_path):
    names = ["Ann", "ann", "a b", "a_b", "con", "~", "+", "<b>\x1b[2J"]
    path = zipped(tmp_path, {f"{name}/bot.py": bot(salt=salt) for salt, name in enumerate(names)})
    submissions = take_in(path, tmp_path / "out").submissions
    assert len({s.folder.name.casefold() for s in submissions}) == len(names)
    assert len({(s.bot / "bot.py").read_bytes() for s in submissions}) == len(submissions)
    assert all(s.folder.parent == tmp_path / "out" and s.id.isprintable() for s in submissions)


def test_taking_in_again_touches_only_what_changed(tmp_path):
    source, out = MADE.repositories(tmp_path), tmp_path / "out"
    first = take_in(source, out)
    before = contents(out)
    assert take_in(source, out) == first
    assert contents(out) == before
    write_tree(source, {"diam-madeup01/bot.py": bot(3), "diam-new/bot.py": BOT})
    (source / "diam-madeup01/README.md").unlink()
    shutil.rmtree(source / "diam-madeup02")
    second = take_in(source, out)
    changed = {path.relative_to(out).as_posix() for path, _ in contents(out).items() ^ before.items()}
    assert changed == {"diam-madeup01/bot.py", "diam-madeup01/README.md", "diam-new/bot.py"}
    assert second.notes[0].endswith("not in this one: diam-madeup02.")


@pytest.mark.parametrize("files", [{"bot.py": BOT}, {"ann.py": BOT, "bo.py": BOT}, {"ann/bot.py": BOT}])
@pytest.mark.parametrize("out", ["results/latest", "grades"])
def test_the_output_may_lie_inside_the_input(tmp_path, files, out):
    into = write_tree(tmp_path, files) / out / "submissions"
    first = take_in(tmp_path, into)
    before = contents(into)
    write_tree(into.parent, {"league.sqlite": "", "grades.csv": ""})
    assert take_in(tmp_path, into) == first
    assert contents(into) == before
    elsewhere = take_in(tmp_path, tmp_path / "second" / "submissions")
    assert [s.id for s in elsewhere.submissions] == [s.id for s in first.submissions]


def test_nothing_of_the_users_is_replaced(tmp_path):
    source = write_tree(tmp_path / "class", {"ann/bot.py": BOT, "bo/bot.py": BOT})
    mine = write_tree(tmp_path / "mine", {"ann/thesis.txt": "Precious."})
    for into, message in ((mine, "holds other files"), (source, "lies where"), (tmp_path, "lies where")):
        with pytest.raises(InputError, match=message):
            take_in(source, into)
    assert (mine / "ann/thesis.txt").read_text() == "Precious."


@pytest.mark.parametrize(
    ("files", "name", "message"),
    [
        ({}, "missing.zip", "does not exist"),
        ({"a.zip": "<html>Log in</html>"}, "a.zip", "damaged.*Download it again"),
        ({"a.zip": zip_of({"a/bot.py": BOT})[:-30]}, "a.zip", "damaged"),
        ({"a.zip": zip_of({})}, "a.zip", "holds no submissions"),
        ({"grades.csv": ""}, "grades.csv", "is not a zip"),
        ({"a/report.pdf": PDF}, "a", "holds no submissions, only report.pdf"),
    ],
)
def test_what_is_no_download_is_refused_and_nothing_is_made(tmp_path, files, name, message):
    with pytest.raises(InputError, match=message):
        take_in(write_tree(tmp_path, files) / name, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_made_up_class_repeats_and_scales(tmp_path):
    one, again, other = (
        MadeUpClass(45, seed).canvas_zip(tmp_path / str(n)) for n, seed in enumerate((3, 3, 4))
    )
    assert one.read_bytes() == again.read_bytes() != other.read_bytes()
    assert_as_expected(take_in(one, tmp_path / "out"), "canvas_id", MadeUpClass(45, 3).students)
