"""Each platform's names are read for whose work they are, and an unknown layout is refused."""

from datetime import UTC, datetime

import pytest

from diam_arena.errors import InputError
from diam_arena.submissions import HandedIn, Intake, staged, take_in, write_download
from diam_arena.times import read_time
from tests.course.made_up_class import PDF, bot, write_tree, zip_of

BOT, OTHER, MODULAR = bot(), bot(salt=1), bot(search="from search import best")


def taken(tmp_path, files, roster=()):
    path = write_tree(tmp_path, {"class.zip": zip_of(files)}) / "class.zip"
    with staged([path], tmp_path / "out", Intake(roster=dict.fromkeys(roster, ""))) as stage:
        return {each.id: each for each in stage.commit().submissions}


def files_of(submission):
    return {path.name: path.read_bytes() for path in submission.folder.iterdir()}


def test_canvas_lists_a_groups_members_with_one_attachment(tmp_path):
    found = taken(tmp_path, {f"s{n}_{n}_{90 + n // 4}_bot.py": bot(salt=n // 4) for n in range(1, 8)})
    assert [each.group for each in found.values()] == ["group 90"] * 3 + ["group 91"] * 4


@pytest.mark.parametrize(
    ("names", "roster", "ids", "doubt"),
    [
        (["team_1_501_9001_bot.py"], ["501"], ["501"], None),
        (["team_1_501_9001_bot.py", "team_2_LATE_503_9002_bot.py"], ["501"], ["501", "503"], None),
        (["ann_501_9001_2026_bot.py", "bo_502_9002_bot.py"], ["501"], ["501", "502"], None),
        (["ann_501_9001_2026_bot.py", "ann_501_9002_report.pdf"], [], ["501"], None),
        (["ann_501_9001_2026_bot.py", "bo_502_9002_bot.py"], [], ["ann_501", "502"], "identity"),
        (["team_1_501_text.html"], ["501"], ["501"], None),
        (["team_1_501_9001_bot.py"], [], ["team_1"], "identity"),
        (["team_1_501_9001_bot.py"], ["1", "501"], ["team_1"], "identity"),
    ],
)
def test_a_canvas_name_that_can_be_read_in_two_ways(tmp_path, names, roster, ids, doubt):
    found = taken(tmp_path, dict.fromkeys(names, BOT), roster)
    assert list(found) == ids
    assert [concern.kind for concern in found[ids[0]].concerns] == [doubt] * bool(doubt)


def test_blackboard(tmp_path):
    first, second, bo, cy = (
        f"HW_3_{user}_attempt_2026-03-0{day}-10-00-00"
        for user, day in (("a_lee", 1), ("a_lee", 2), ("bo", 1), ("cy", 1))
    )
    receipt = (
        f"Name: Ann Lee (a_lee)\r\nFiles:\r\n\tOriginal filename: search.py\r\n\tFilename: {second}.py\r\n"
    )
    files = {
        f"{first}_bot.py": OTHER,
        f"{second}_bot.py": MODULAR,
        f"{second}.py": "",
        f"{second}.txt": receipt,
    }
    found = taken(tmp_path, files | {f"{bo}_bot.py": BOT, f"{cy}.txt": "Name: Cy (cy)"})
    assert {key: each.student for key, each in found.items()} == {"a_lee": "Ann Lee", "bo": "bo", "cy": "Cy"}
    assert files_of(found["a_lee"]) == {"bot.py": MODULAR, "search.py": b""}
    assert found["a_lee"].handed_in == datetime(2026, 3, 2, 10)
    assert [[concern.kind for concern in each.concerns] for each in found.values()] == [["choice"], [], []]
    assert found["cy"].undecided


@pytest.mark.parametrize("joint", ["/", " - "])
def test_brightspace(tmp_path, joint):
    files = {
        f"71-500 - Ann Roy-Lee - Mar 2, 2026 105 PM{joint}bot.py": MODULAR,
        f"71-500 - Ann Roy-Lee - Feb 28, 2026 1159 PM{joint}bot.py": OTHER,
        f"71-500 - Ann Roy-Lee - Feb 28, 2026 1159 PM{joint}search.py": "",
        f"72-500 - Bo - 01 March 2026 1205 AM{joint}my - bot.py": BOT,
        "index.html": "",
    }
    ann, bo = taken(tmp_path, files).values()
    assert (ann.id, ann.student, ann.handed_in) == ("71", "Ann Roy-Lee", datetime(2026, 3, 2, 13, 5))
    assert files_of(ann) == {"bot.py": MODULAR, "search.py": b""}
    assert (bo.bot.name, bo.handed_in, bo.concerns) == ("my - bot.py", datetime(2026, 3, 1, 0, 5), ())


@pytest.mark.parametrize(
    "files",
    [
        {"x~1-agent.py": MODULAR, "x~1-search.py": "", "x~2-agent.py": BOT},
        {"ann_bot.py": BOT, "ann_helpers.py": "", "bo_bot.py": BOT},
        {"ann.2026-03-01T10.00.zip": zip_of({}), "ann.2026-03-02T11.00.zip": zip_of({})},
    ],
)
def test_an_unknown_layout_is_refused(tmp_path, files):
    with pytest.raises(InputError, match=r"layout that is not known.*folder of their own"):
        taken(tmp_path, files)
    assert not (tmp_path / "out").exists()


def test_names_that_only_start_alike_are_students(tmp_path):
    files = {"ann_lee.py": BOT, "ann_kim.py": "broken", "bo_bot.py": BOT, "bo_report.pdf": PDF, "cy.txt": BOT}
    assert list(taken(tmp_path, files)) == ["ann_kim", "ann_lee", "bo_bot", "cy"]


def test_the_arenas_own_layout_comes_back_as_it_was_written(tmp_path):
    write_tree(tmp_path, {"17": BOT, "a.zip": zip_of({"x/bot.py": OTHER}), "b/src/bot.py": BOT})
    time = datetime(2026, 3, 1, 9, 30, tzinfo=UTC)
    handed_in = [
        HandedIn("../=1", "=Ann, É", tmp_path / "17", time=time, file_name="agent.py"),
        HandedIn("bo", "Bo", tmp_path / "a.zip", group="Otters"),
        HandedIn("cy", "Cy", tmp_path / "b"),
    ]
    with (tmp_path / "class.zip").open("wb") as file:
        write_download(file, handed_in)
    found = take_in(tmp_path / "class.zip", tmp_path / "out").submissions
    assert [(s.id, s.student, s.group, s.handed_in, [*files_of(s)]) for s in found] == [
        ("../=1", "=Ann, É", None, time, ["agent.py"]),
        ("bo", "Bo", "Otters", None, ["bot.py"]),
        ("cy", "Cy", None, None, ["bot.py"]),
    ]


def test_a_list_as_a_teacher_saves_it_with_one_folder_for_a_group(tmp_path):
    table = "Class\n\nID;Student;Group;Handed in\n1;Ann;Red;2026-03-01 09:30\n2;Bo;Red\n".encode("utf-16")
    ann, bo = taken(tmp_path, {"submissions.csv": table, "1/bot.py": BOT}).values()
    assert (ann.handed_in, bo.group, files_of(bo)) == (datetime(2026, 3, 1, 9, 30), "Red", {"bot.py": BOT})


@pytest.mark.parametrize(
    ("rows", "message"),
    [("1,A,\n1,B,", "comes twice"), ("2,B,", 'no folder "2"'), ("1,A,01/02/2026 10:00", "Write it as 2026-")],
)
def test_a_wrong_list_is_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        taken(tmp_path, {"submissions.csv": f"id,student,handed_in\n{rows}", "1/bot.py": BOT})


@pytest.mark.parametrize(
    "text",
    ["Tuesday, 2 June 2026, 9:05 PM", "Dienstag, 2. Juni 2026, 21:05", "martes, 2 de junio de 2026, 21:05"],
)
def test_times(text):
    assert read_time(text) == datetime(2026, 6, 2, 21, 5)


@pytest.mark.parametrize("text", ["01.03.2026 9:30", "1.3.2026 09:30", "2026/3/1 9:30", "2026-03-01 9:30:00"])
def test_times_without_leading_zeros(text):
    assert read_time(text) == datetime(2026, 3, 1, 9, 30)
    assert read_time("1/3/2026 9:30") is None


@pytest.mark.parametrize(("start", "kinds"), [("HW3_", []), ("HW3_cs_", ["identity"])])
def test_blackboard_without_receipts_says_where_an_id_is_a_guess(tmp_path, start, kinds):
    found = taken(
        tmp_path, {f"{start}{who}_attempt_2026-03-01-10-00-00_bot.py": BOT for who in ("ann", "bo")}
    )
    assert [[each.kind for each in found[who].concerns] for who in ("ann", "bo")] == [kinds, kinds]


@pytest.mark.parametrize(("header", "lacking"), [("id", "student"), ("student", "id"), ("login", "id")])
def test_a_list_that_lacks_a_column_is_refused(tmp_path, header, lacking):
    files = {"ann/bot.py": BOT, "bo/bot.py": OTHER}
    with pytest.raises(InputError, match=f'submissions.csv with no column "{lacking}"'):
        taken(tmp_path, files | {"submissions.csv": f"{header},handed_in\nann,2026-03-01 09:30\n"})
    assert list(taken(tmp_path, files | {"submissions.csv": "id,score\n1,2\n"})) == ["ann", "bo"]
