"""A class that is kept in git, in repositories that each test makes. Everyone here is made up."""

import os
import shutil
import subprocess

import pytest

from diam_arena.errors import InputError
from diam_arena.submissions.roster import Person, read_roster, repositories_of
from tests.course.fake_grading import LOSES, WINS
from tests.course.helpers import feedback, text_of
from tests.support import need, table, write

DEADLINE = 'deadline = "2020-03-01 12:00"\ntime_zone = "Europe/Berlin"\n'
PER_DAY = f'{DEADLINE}[late]\nper_day = "10%"\ngrace = "15min"\n'
# The deadline is 11:00 in UTC.
EARLY, IN_GRACE, LATE = "2020-03-01T05:59:00-05:00", "2020-03-01T11:15:00Z", "2020-03-03T10:00:00Z"
HEADER = "identifier,github_username,github_id,name,commit"


@pytest.fixture(autouse=True)
def strict_git(tmp_path, monkeypatch):
    need("git")
    settings = "[user]\nname=Made Up\nemail=x@example.org\n[safe]\nbareRepository=explicit\n"
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(write(tmp_path / "gitconfig", settings)))


def git(folder, *words, at=EARLY):
    dates = {"GIT_AUTHOR_DATE": at, "GIT_COMMITTER_DATE": at}
    return subprocess.check_output(["git", "-C", folder, *words], env=os.environ | dates, text=True).strip()


def repository(course, user, *commits, kind="sha1"):
    """Each commit is a bot's code and a date. Returns their hashes."""
    folder, hashes = course.folder / f"class/hw-3-{user}", []
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--quiet", "--template=", "--initial-branch=main", f"--object-format={kind}")
    for code, at in commits:
        write(folder / "bot.py", f"{code}# {at}\n")
        git(folder, "add", "--all")
        git(folder, "commit", "--quiet", "--message", "Work", at=at)
        hashes.append(git(folder, "rev-parse", "HEAD"))
    return hashes


def roster(course, *rows, header=HEADER):
    return write(course.folder / "roster.csv", "\n".join([header, *rows]))


def test_each_student_earns_the_better_of_their_timely_and_their_last_commit(course):
    course.rubric(PER_DAY)
    ann = repository(course, "ann", (LOSES, EARLY), (WINS, IN_GRACE), (LOSES, LATE), kind="sha256")
    mary = repository(course, "Mary-Ann", (LOSES, EARLY), (WINS, LATE))
    repository(course, "cy", (WINS, LATE))
    write(course.folder / "class/hw-3-ann/bot.py", "not committed")
    course.grade(roster=roster(course, "s1,ann,1,Ann Lee", "s2,mary-ann,2,", "s3,cy,3,Cy"))
    assert course.column("points") == {"s1": "100", "s2": "80", "s3": "80"}
    assert not any(course.column("attention").values())
    for key, commit in (("s1", ann[1]), ("s2", mary[1])):
        page = text_of(feedback(course.out, key) / "feedback.html")
        assert f"This is commit {commit}" in page and "not when it was pushed" in page
    assert f"2020-03-01 11:59 CET (commit {mary[0][:10]})" in course.column("reason")["s2"]

    # The folder remembers its roster, and follows the teacher's decisions.
    course.decide('id = "s2", extension = "2 days"')
    roster(course, f"s1,ann,1,Ann Lee,{ann[0][:8]}", "s2,mary-ann,2,", "s3,cy,3,Cy,abcdef12")
    assert "which their authors can set at will" in course.grade()
    assert course.column("points") == {"s1": "30", "s2": "100", "s3": ""}
    assert 'no commit "abcdef12"' in course.column("attention")["s3"]
    assert "late" not in course.column("attention")["s3"] and "Correct" not in course.column("reason")["s3"]
    assert "which your teacher chose" in course.column("reason")["s1"]
    assert f"The roster pins commit {ann[0][:10]}" in (course.out / "changes.csv").read_text("utf-8")
    assert not course.machine.played, "The pinned commit has played already, as a fallback."


def test_with_no_terms_for_late_work_a_late_commit_earns_nothing_until_the_teacher_says(course):
    course.rubric(DEADLINE)
    repository(course, "ann", (LOSES, EARLY), (WINS, LATE))
    repository(course, "bo", (WINS, LATE))
    course.grade(roster=roster(course, "s1,ann,1,", "s2,bo,2,"))
    assert course.column("points") == {"s1": "30", "s2": ""}
    assert all("no terms for late work" in text for text in course.column("attention").values())
    course.decide('id = "s1", late_penalty = "50%"', 'id = "s2", extension = "2 days"')
    course.grade()
    assert course.column("points") == {"s1": "50", "s2": "100"}


def test_a_commit_in_the_grace_and_then_a_late_one_leave_the_work_that_was_on_time(course):
    course.rubric(PER_DAY)
    repository(course, "ann", (WINS, EARLY), (LOSES, IN_GRACE), (LOSES, LATE))
    course.grade(roster=roster(course, "s1,ann"))
    assert course.column("points") == {"s1": "100"}


def test_timely_work_that_a_pull_or_an_amendment_makes_look_late_is_named(course):
    course.rubric(PER_DAY)
    (start, good), _ = (repository(course, n, (LOSES, "2020-02-01T00:00:00Z"), (WINS, EARLY)) for n in "ab")
    pulled, amended = course.folder / "class/hw-3-a", course.folder / "class/hw-3-b"
    git(pulled, "checkout", "--quiet", "-b", "laptop", start)
    git(pulled, "commit", "--quiet", "--allow-empty", "--message", "Notes", at=LATE)
    git(pulled, "merge", "--quiet", "--message", "Pull", "main", at=LATE)
    git(amended, "commit", "--quiet", "--amend", "--message", "Reworded", at=LATE)
    course.grade(roster=roster(course, "s1,a", "s2,b"))
    for key, commit in (("s1", good), ("s2", git(amended, "rev-parse", "HEAD"))):
        assert f"Commit {commit[:10]} was written before the deadline" in course.column("attention")[key]


def test_a_clone_on_an_old_commit_a_commit_that_turns_up_later_and_a_lost_clone_are_each_named(course):
    course.rubric(PER_DAY)
    repository(course, "ann", (LOSES, "2020-02-01T00:00:00Z"), (WINS, EARLY))
    repository(course, "bo", (LOSES, EARLY))
    repository(course, "di")
    course.grade(roster=roster(course, "s1,ann", "s2,bo", "s3,di"))
    git(course.folder / "class/hw-3-ann", "checkout", "--quiet", "HEAD~1")
    (course.folder / "class/hw-3-bo").rename(course.folder / "elsewhere")
    repository(course, "di", (WINS, EARLY))
    for _ in range(2):
        course.grade()
        assert course.column("points") == {"s1": "", "s2": "30", "s3": "100"}
        said = course.column("attention")
        assert "main has newer work" in said["s1"] and "from the last grading stands" in said["s2"]
        assert "did not find it" in said["s3"]


def test_a_bad_repository_is_one_students_matter(course):
    course.rubric(PER_DAY)
    top = course.folder / "class"
    for user in ("good", "damaged", "branch", "stranger"):
        repository(course, user, (WINS, EARLY))
    repository(course, "empty")
    repository(course, "backdated", (LOSES, LATE), (WINS, EARLY))
    blob = git(top / "hw-3-damaged", "rev-parse", "HEAD:bot.py")
    (top / f"hw-3-damaged/.git/objects/{blob[:2]}/{blob[2:]}").chmod(0o600)
    (top / f"hw-3-damaged/.git/objects/{blob[:2]}/{blob[2:]}").unlink()
    git(top / "hw-3-branch", "symbolic-ref", "HEAD", "refs/heads/other")
    write(top / "hw-3-borrower/.git", "gitdir: ../hw-3-good/.git")
    write(top / "hw-3-junk/.git/HEAD", "junk")
    write(top / "hw-3-plain/bot.py", WINS)
    git(top, "clone", "--quiet", "--bare", "hw-3-good", "hw-3-bare.git")
    expected = {
        "good": ("graded", ""),
        "bare": ("graded", ""),
        "backdated": ("graded", "A date is wrong or forged"),
        "plain": ("graded", "not a git repository"),
        "empty": ("missing", "has no commits"),
        "absent": ("missing", "no repository for absent"),
        "damaged": ("undecided", "cannot be graded"),
        "junk": ("undecided", "cannot be graded"),
        "branch": ("undecided", "Its branches are: main"),
        "borrower": ("undecided", "not all in its own folder"),
    }
    course.grade(roster=roster(course, *(f"{user},{user}" for user in expected)))
    assert "with 9 submissions. 2 more handed nothing in." in course.told[0]
    expected["hw-3-stranger"] = ("graded", "Nobody on the roster")
    for row in table(course.out / "grades.csv"):
        status, why = expected.pop(row["id"])
        assert (row["status"], row["points"]) == (status, "100" if status == "graded" else ""), row
        assert why in row["attention"] and bool(why) == bool(row["attention"]), row
    assert not expected


def test_nothing_in_a_repository_is_run_or_passes_late_work_off_as_timely(course):
    course.rubric(PER_DAY)
    early, late = repository(course, "ann", (LOSES, EARLY), (WINS, LATE))
    folder, mark = course.folder / "class/hw-3-ann", course.folder / "ran"
    git(folder, "replace", *git(folder, "rev-parse", f"{early}:bot.py", f"{late}:bot.py").split())
    script = write(folder / ".git/hooks/reference-transaction", f"#!/bin/sh\ntouch '{mark}'\n")
    script.chmod(0o755)
    write(folder / ".git/info/attributes", "* filter=own diff=own")
    git(folder, "config", "log.showSignature", "true")
    for key in ("core.fsmonitor", "core.pager", "gpg.program", "filter.own.smudge", "diff.own.textconv"):
        git(folder, "config", key, str(script))
    course.grade(roster=roster(course, "s1,ann"))
    assert course.column("points") == {"s1": "80"}
    assert not mark.exists()


def test_commits_count_without_a_roster_and_a_later_roster_keeps_the_games(course):
    course.rubric(PER_DAY)
    for user in ("ann", "bo"):
        repository(course, user, (WINS, LATE))
    write(course.folder / "class/hw-3-bo/bot.py", f"{WINS}# not committed")
    course.decide('id = "hw-3-ann", extra = -1')
    course.grade()
    assert course.column("points") == {"hw-3-ann": "79", "hw-3-bo": "100"}
    assert "Deduction (-1)" in course.column("reason")["hw-3-ann"]
    assert "not known whether this is late" in course.column("attention")["hw-3-bo"]
    course.grade(roster=roster(course, "s1,ann", "s2,bo"))
    assert course.column("points") == {"s1": "79", "s2": "80"}
    assert all("hw-3-ann" not in spec.seats for spec in course.machine.played)
    course.grade(forget=["roster"])
    assert course.column("points") == {"hw-3-ann": "79", "hw-3-bo": "100"}


def test_a_backdated_commit_is_doubted_once_feedback_has_shown_the_openings(course):
    course.rubric(PER_DAY)
    repository(course, "ann", (LOSES, EARLY))
    course.grade(roster=roster(course, "s1,ann"))
    repository(course, "ann", (WINS, IN_GRACE), (LOSES, LATE))
    course.grade()
    assert "could be tuned to them" in course.column("attention")["s1"]


def test_repositories_find_their_gradebook_rows_and_groups_share_one(course):
    repository(course, "red-otters", (WINS, EARLY))
    repository(course, "cy", (LOSES, EARLY))
    shutil.copytree(course.folder / "class/hw-3-cy", course.folder / "class/hw-3-di")
    rows = ["ann@example.org,ann,annie,Red Otters", "Bo Ek,bo,,Red Otters", "7001,cy,,", "503,di,,"]
    book = write(
        course.folder / "canvas.csv",
        "Student,ID,SIS User ID,SIS Login ID,Section,Bot (9)\nPoints Possible,,,,,100\n"
        '"Lee, Ann",501,,ann@example.org,A,\n"Ek, Bo",502,,,A,\n'
        '"Fox, Cy",503,7001,,A,\n"Um, Di",504,503,,A,\n',
    )
    course.grade(
        roster=roster(course, *rows, header="identifier,github_username,name,group_name"), gradebook=book
    )
    filled = {row["ID"]: row["Bot (9)"] for row in table(course.out / "gradebook-filled.csv") if row["ID"]}
    assert {key: float(grade) for key, grade in filled.items()} == {"501": 100, "502": 100, "503": 30}
    assert "Several rows of the gradebook fit the id 503" in course.column("attention")["503"]
    assert len(course.machine.checked) == 3


@pytest.mark.parametrize(
    ("users", "folders", "said"),
    [
        (["ann", "mary-ann"], ["hw-mary-ann"], "not clear whether"),
        (["ann", "bo"], ["hw2-ann", "hw2-bo", "hw3-ann", "hw3-bo"], "not clear whether"),
        (["ann"], ["hw-mary-ann", "hw-bo", "hw-cy"], "Nobody on the roster"),
    ],
)
def test_it_is_never_guessed_whose_a_repository_is(users, folders, said):
    with pytest.raises(InputError, match=said):
        repositories_of([Person(user, user, handle=user) for user in users], folders)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("identifier,github_username\ns1,ann\ns2,Ann", 'the user name "Ann" on lines 2 and 3'),
        ("identifier,github_username\ns1,ann\ns1,bo", 'the id "s1" on lines 2 and 3'),
        ("s1,ann\ns2,bo", "is not a roster"),
    ],
)
def test_a_roster_that_cannot_be_followed_is_refused(tmp_path, text, said):
    with pytest.raises(InputError, match=said):
        read_roster(write(tmp_path / "roster.csv", text))
