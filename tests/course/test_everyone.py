"""Everyone in the class has one row, which overrides reach, and which says what the teacher must look at."""

from datetime import UTC, datetime, timedelta

import pytest

from diam_arena.bots.builtin import BUILTIN_FOLDER
from diam_arena.submissions import HandedIn, write_download
from tests.course.fake_grading import CRASHES, FILE, LOSES, SENT, WINS, worksheet
from tests.course.helpers import feedback, rows, text_of
from tests.course.made_up_class import write_tree, zip_of
from tests.support import table, write

DUE = datetime.fromisoformat("2026-03-06T17:00:00-05:00")
LATE = 'deadline = "2026-03-06 17:00"\n[late]\nper_day = "10%"\n'


def site_zip(course, name, *people):
    """Each is an id, an account, and any code with the hours that it came before the deadline."""
    handed_in = []
    for key, account, code, hours in people:
        work = code and write(course.folder / f"uploads/{account}/bot.py", code)
        time = DUE - timedelta(hours=hours) if code else None
        handed_in.append(HandedIn(key, f"Student {key}", work, time=time, due=DUE, account=account))
    with (course.folder / name).open("wb") as file:
        write_download(file, handed_in)
    return name


def old_site_zip(course, name, *keys):
    """As release 2's site wrote it."""
    lines = [f"{key},Student,2026-03-06T16:30:00-05:00,{DUE.isoformat()},{at}" for at, key in enumerate(keys)]
    files = {f"{at}/bot.py": f"{WINS}# {at}" for at in range(len(keys))}
    files["submissions.csv"] = "\n".join(["id,student,handed_in,due,folder", *lines])
    write_tree(course.folder, {name: zip_of(files)})
    return name


def filled(course):
    found = {
        row["Identifier"].split()[-1]: row["Grade"] for row in table(course.out / "gradebook-filled.csv")
    }
    return {key: grade for key, grade in found.items() if grade}


@pytest.mark.parametrize("group", ["", "Reds"])
def test_someone_in_the_gradebook_who_sent_nothing_has_a_row_that_takes_overrides(course, group):
    write_tree(course.folder, {f"class/{group or 'Ann'}_{2 if group else 1}{FILE}": WINS, "mail.py": LOSES})
    absent = [(n, name, "No submission", "") for n, name in ((2, "Bo"), (3, "Cy"), (4, "Di"))]
    sheet = worksheet(course, (1, "Ann", SENT, group), *absent)
    bo, cy, di = (f"{'row:' * bool(group)}{n}" for n in (2, 3, 4))
    assert "3 handed nothing in" in course.grade(gradebook=sheet)
    assert [rows(course.out)[bo][name] for name in ("student", "status", "points")] == ["Bo", "missing", ""]
    assert "Di" in text_of(course.out / "summary.html").partition("Everyone")[2]
    assert filled(course) == {"1": "100.00"} and course.column("attention")[bo]
    course.decide(
        f'id = "{bo}", points = 40', f'id = "{cy}", file = "../mail.py"', f'id = "{di}", settled = true'
    )
    course.grade()
    assert [course.column("points")[key] for key in (bo, cy, di)] == ["40", "30", ""]
    assert filled(course) == {"1": "100.00", "2": "40.00", "3": "30.00"}
    assert course.column("student")[cy] == "Cy" and not any(course.column("attention").values())


def test_someone_on_the_sites_roster_who_sent_nothing_has_a_row_that_takes_overrides(course):
    write(course.folder / "mail.py", LOSES)
    absent = [(key, key, None, 0) for key in ("s2", "s3", "s4")]
    course.grade(site_zip(course, "site.zip", ("s1", "ann", WINS, 1), *absent))
    assert course.column("status") == {"s1": "graded", "s2": "missing", "s3": "missing", "s4": "missing"}
    course.decide('id = "s2", points = 0', 'id = "s3", file = "../mail.py"', 'id = "s1", partner = "s4"')
    course.grade("site.zip")
    assert course.column("points") == {"s1": "100", "s2": "0", "s3": "30", "s4": "100"}
    for _ in range(2):
        course.grade(site_zip(course, "later.zip", ("s1", "ann", WINS, 1), ("s2", "s2", WINS + "#", 1)))
        assert "New work has come since your override" in course.column("attention")["s2"]
    course.decide()
    course.grade("site.zip")
    assert course.column("points") == {"s1": "100", "s2": "100"}, "the newest roster lacks s3 and s4"


def test_a_later_zip_of_the_site_may_lack_a_student(course):
    course.rubric(LATE)
    course.grade(old_site_zip(course, "first.zip", "s1", "s2"))
    course.grade(old_site_zip(course, "later.zip", "s1"))
    assert course.column("points") == {"s1": "100", "s2": "100"}


@pytest.mark.parametrize("names_accounts", [True, False])
def test_an_account_that_joins_the_roster_is_one_row_with_its_overrides_and_games(course, names_accounts):
    course.rubric(LATE)
    for name, key in (("first.zip", "account:ann"), ("later.zip", "s1")):
        if names_accounts:
            site_zip(course, name, (key, "ann", WINS, 1))
        else:
            old_site_zip(course, name, key)
    course.decide('id = "account:ann", extra = -5')
    course.grade("first.zip")
    for name in ("later.zip", "first.zip"):
        course.grade(name)
        assert course.column("points") == {"s1": "95"} and not course.machine.played
        assert ("taken to be account:ann" in course.column("attention")["s1"]) == (not names_accounts)
        assert (
            len(list(course.out.glob("submissions/[!.]*"))) == len(list(course.out.glob("feedback/*"))) == 1
        )


def test_an_account_is_known_again_with_new_work_and_a_copier_is_not_taken_for_it(course):
    course.grade(site_zip(course, "a.zip", ("account:ann", "ann", LOSES, 2), ("account:bo", "bo", WINS, 2)))
    course.grade(site_zip(course, "b.zip", ("s1", "ann", WINS + "#", 1), ("s3", "cy", WINS, 1)))
    assert course.column("points") == {"s1": "100", "account:bo": "100", "s3": "100"}


def test_a_student_may_go_back_to_an_earlier_version_on_the_site(course):
    for name, code, hours in (("a.zip", WINS, 2), ("b.zip", LOSES, 1), ("c.zip", WINS, 2)):
        course.grade(site_zip(course, name, ("s1", "ann", code, hours)))
    course.grade("b.zip")
    assert course.column("points") == {"s1": "100"}


def test_a_partner_shares_the_decisions_and_not_their_reasons(course):
    write_tree(course.folder / "class", {"ann.py": LOSES})
    course.decide('id = "ann", partner = "bo"', 'id = "ann", extra = 5', 'id = "bo", extra = 1')
    course.grade()
    assert course.column("points") == {"ann": "35", "bo": "36"}
    for key, folder, reasons in (("ann", "ann", [1, 2]), ("bo", "+bo", [1, 3])):
        (page,) = course.out.glob(f"feedback/{folder}*/feedback.html")
        for text in (page.read_text("utf-8"), course.column("reason")[key]):
            assert [at for at in (1, 2, 3) if f"Reason {at}." in text] == reasons


def test_a_shipped_bot_too_many_points_and_unknown_lateness_need_a_look(course):
    greedy = (BUILTIN_FOLDER / "greedy.py").read_text()
    write_tree(course.folder / "class", {"ann.py": greedy, "bo.py": greedy, "cy.py": WINS, "di.py": LOSES})
    course.decide('id = "cy", points = 700')
    course.grade()
    assert course.column("attention") == {
        **dict.fromkeys(("ann", "bo"), "The shipped bot greedy."),
        "cy": "Has 700 points, and the most to be earned is 100.",
        "di": "",
    }
    course.rubric(LATE)
    course.decide('id = "ann", settled = true', 'id = "cy", late_by = 0')
    course.grade()
    unknown = [key for key, why in course.column("attention").items() if "whether this is late" in why]
    assert unknown == ["bo", "di"] and not course.column("attention")["ann"]


def test_lost_games_are_held_back_while_work_may_still_come(course):
    write_tree(course.folder / "class", {"ann.py": CRASHES, "bo.py": WINS})
    soon = f"{datetime.now(UTC) + timedelta(days=2):%Y-%m-%d}"
    for deadline, extension, games in (
        ("2020-03-06", "1 day", 2),
        (soon, "1 day", 0),
        ("2020-03-06", soon, 0),
        ("2020-03-06", "9999 days", 0),
        ("2020-03-06", "2020-03-09", 2),
    ):
        course.rubric(f'deadline = "{deadline}"')
        course.decide(f'id = "bo", extension = "{extension}"')
        said, folder = course.grade(), feedback(course.out, "ann")
        assert len(list(folder.glob("lost-*"))) == games
        assert ("(seat 0)" in (folder / "feedback.html").read_text("utf-8")) == bool(games)
        assert (
            ("no lost games yet" in said)
            == ("The moves" not in text_of(folder / "feedback.html"))
            == (not games)
        )


def test_lost_games_wait_for_an_extension_that_moodle_gave(course):
    write_tree(course.folder / "class", {f"Ann_1{FILE}": LOSES})
    for year, games in ((2099, 0), (2020, 2)):
        status = f"No submission - Extension granted until: Friday, 6 March {year}, 5:00 PM"
        course.grade(gradebook=worksheet(course, (1, "Ann", SENT, ""), (2, "Bo", status, "")))
        assert len(list(feedback(course.out, "Ann_1").glob("lost-*"))) == games
