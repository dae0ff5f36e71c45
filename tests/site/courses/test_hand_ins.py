"""What is handed in: lateness, choices, extensions and teams. The runner's part is made up."""

from datetime import timedelta

import pytest
from django.utils import timezone

from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Competition
from diam_arena.site.courses import extensions
from diam_arena.site.courses.hand_ins import HandIn, hand_in_of
from diam_arena.site.courses.models import Score
from diam_arena.site.people import rules as people
from diam_arena.site.people.models import Member
from diam_arena.site.refusals import Conflict
from diam_arena.site.uploads import rules as versions
from diam_arena.site.uploads.models import Version
from tests.site.courses.helpers import DEADLINE, DUE, LATE, assign, coursework, graded, listed, send, student
from tests.site.courses.routes import score
from tests.site.world import browser_of, join, notes, program_of, submit, upload

PAGE, EXTENSIONS = "/c/main/manage/course", "/c/main/manage/extensions"


@pytest.fixture
def due(olga, main):
    assign(main, DUE)


def extend(account, until, reason=""):
    by = Account.objects.get(username="olga")
    extensions.give(by, coursework(), [account.memberships.get()], until, reason)


def choose(account, version):
    return submit(browser_of(account), "/c/main/mine", f"/c/main/versions/{version.id}/hand-in")


@pytest.mark.parametrize(
    ("uploads", "expected"),
    [
        ("-5 active, -1 active", [1]),
        ("-5 active, 1 rejected", [0]),
        ("-5 active, -1 active, 25 active, 50 active", [3, 2, 1]),
        ("-5 active, 0.2 active", [1, 0]),
        ("-5 active, 0.2 active, 25 active", [2, 1, 0]),
        ("-5 active, -1 rejected, 25 active", [2, 0]),
        ("-5 rejected, 25 active", [1, 0]),
        ("-5 rejected, 25 rejected", [1, 0]),
        ("25 active, 50 active", [1, 0]),
        ("-5 active, -1 waiting", [1, 0]),
        ("-5 active, -1 waiting, 25 waiting", [2, 1, 0]),
        ("-5 active, -1 waiting, 25 active", [2, 1, 0]),
        ("-5 active, 1 active, 2 active, 3 active, 4 active, 5 active", [5, 4, 3, 2, 0]),
        ("-5 waiting, -1 rejected", [0]),
        ("-5 waiting, 25 active", [1, 0]),
    ],
)
def test_neither_lateness_nor_a_missing_verdict_hides_timely_work(due, uploads, expected):
    ann = student("ann")
    sent = [send(ann, each, float(each.split()[0]), each.split()[1]) for each in uploads.split(", ")]
    assert graded(ann) == [sent[at] for at in expected]


def test_a_cancelled_upload_is_graded_like_one_that_waits(due):
    ann = student("ann")
    first, cancelled = send(ann, "1"), send(ann, "2", -1, "rejected")
    Version.objects.filter(id=cancelled.id).update(is_cancelled=True)
    assert graded(ann) == [cancelled, first]


def test_going_back_decides_which_work_is_the_timely_one(due):
    ann = student("ann")
    first, _ = send(ann, "1"), send(ann, "2", -1)
    versions.go_back_to(first)
    first.choices.update(at=DEADLINE + timedelta(hours=1))
    assert graded(ann) == [first]
    late = send(ann, "3", 25)
    assert graded(ann) == [late, first]


def test_a_choice_shows_its_cost_first_holds_and_can_be_undone(due):
    ann = student("ann")
    timely, late = send(ann, "1"), send(ann, "2", 25)
    score(late, 50)
    page = browser_of(ann).get(f"/c/main/versions/{late.id}/hand-in")
    assert (page.context["cost"].taken, page.context["cost"].left) == (10, 40)
    assert "counts as 2 days" in page.text and graded(ann) == [late, timely]
    choose(ann, late)
    assert graded(ann) == [late]
    choose(ann, timely)
    newest = send(ann, "3", 26)
    assert (
        graded(ann) == [timely]
        and "a new upload is not handed in" in browser_of(ann).get("/c/main/mine").text
    )
    told = program_of("ann").get(f"/api/v1/versions/{newest.id}").json()["hand_in"]
    assert told == f"It is not handed in, because v{timely.number} was chosen."
    assert choose(student("bob"), late).status_code == 403
    submit(browser_of(ann), "/c/main/mine", "/c/main/mine/undo-choice")
    assert graded(ann) == [newest, late, timely]
    assert [each.text.split()[0] for each in ann.actions.order_by("id")] == ["chose", "chose", "undid"]
    Competition.objects.update(closes_at=timezone.now())
    assert "closed" in notes(choose(ann, late)) and graded(ann) == [newest, late, timely]


def test_a_choice_costs_nobody_more_than_the_chooser_was_told(due):
    ann, bob = student("ann"), student("bob")
    first = send(ann, "1")
    join(bob, first.entrant)
    extend(ann, DEADLINE + timedelta(days=2))
    second = send(ann, "2", 25)
    assert graded(ann) == graded(bob) == [second, first]
    choose(ann, second)
    assert (graded(ann), graded(bob)) == ([second], [second, first])
    extensions.withdraw(bob, coursework(), [ann.memberships.get()])
    assert graded(ann) == [second, first]


def test_an_extension_opens_uploads_for_that_student_alone_until_it_is_withdrawn(due, olga):
    ann, mate, bob = student("ann"), student("mate"), student("bob")
    first = send(ann, "1")
    join(mate, first.entrant)
    Competition.objects.update(closes_at=DEADLINE + timedelta(days=1))
    member = ann.memberships.get()
    said = notes(
        submit(olga, EXTENSIONS, EXTENSIONS, students=member.id, until="2999-03-06T17:00", reason="Ill")
    )
    assert said == "The extension to 2999-03-06 17:00 holds for ann."
    assert coursework().closes_for(member) == coursework().deadline_for(member) + timedelta(days=1)
    assert coursework().last_deadline.year == 2999
    second = upload(ann, b"2")
    for other in mate, bob:
        with pytest.raises(Conflict, match="closed"):
            upload(other)
    assert (graded(ann), graded(mate)) == ([second, first], [first])
    for page in "/courses/main/", "/c/main/mine", "/c/main/assignment/":
        assert "6 Mar 2999, 17:00" in browser_of(ann).get(page).text
        assert "2999" not in browser_of(mate).get(page).text
    assert 'type="file"' in browser_of(ann).get("/c/main/mine").text
    said = notes(submit(olga, EXTENSIONS, f"{EXTENSIONS}/withdraw", member=member.key, confirmed="yes"))
    assert said == "The common deadline holds again for ann. The work of ann then counts as late."
    assert "came after their uploads now end" in hand_in_of(coursework(), member).doubts[0]
    with pytest.raises(Conflict, match="closed"):
        upload(ann, b"3")


def test_nothing_that_a_team_mate_does_later_changes_a_closed_hand_in(due):
    ann, mate = student("ann"), student("mate")
    first, second, third = (send(ann, str(hours), hours) for hours in (-3, -2, -1))
    join(mate, first.entrant)
    choose(mate, second)
    extend(ann, timezone.now() + timedelta(days=1))
    choose(ann, late := send(ann, "4", 25))
    assert (graded(ann), graded(mate)) == ([late], [late, second])
    submit(browser_of(ann), "/c/main/mine", "/c/main/mine/undo-choice")
    Competition.objects.update(closes_at=timezone.now())
    choose(ann, first)
    first.choices.create()
    assert (graded(ann), graded(mate)) == ([first], [late, third])


def test_team_mates_get_the_time_without_the_reason_and_never_lose_any(due, olga):
    ann, mate, long = student("ann"), student("mate"), student("long")
    entrant = send(ann, "1").entrant
    for each in mate, long:
        join(each, entrant)
    extend(long, DEADLINE + timedelta(days=9), "Own")
    form = {"students": ann.memberships.get().id, "reason": "Ill", "teams": "on"}
    assert "must end after" in submit(olga, EXTENSIONS, EXTENSIONS, until="2020-03-06T17:00", **form).text
    submit(olga, EXTENSIONS, EXTENSIONS, until="2020-03-08T17:00", **form)
    given = {
        each.member.name: ((each.until - DEADLINE).days, each.reason)
        for each in coursework().extensions.all()
    }
    assert given == {"ann": (2, "Ill"), "mate": (2, ""), "long": (9, "Own")}


def test_a_later_common_deadline_outruns_an_extension(due, main):
    extend(ann := student("ann"), DEADLINE + timedelta(days=1))
    assert "1 extension no longer" in " ".join(assign(main, LATE.format("2020-03-09 16:00Z")))
    assert coursework().deadline_for(ann.memberships.get()) == DEADLINE + timedelta(days=3)


def test_an_extension_is_no_way_into_a_team_whose_time_is_up(due):
    ann, bob = student("ann"), student("bob")
    entrant, soon = send(ann, "1").entrant, timezone.now() + timedelta(days=1)
    for extended in bob, ann:
        with pytest.raises(Conflict, match="deadline"):
            people.accept(bob, entrant.invitation)
        extend(extended, soon)
    people.accept(bob, entrant.invitation)
    assert entrant.members.count() == 2


def test_the_zip_has_each_student_s_right_work_and_says_what_is_in_doubt(due, olga):
    names = ["plain", "broke", "late", "failed", "pair", "mate", "banned", "dropped", "idle"]
    who = {name: student(name, name.upper(), "Sam Lee") for name in names}
    first = {name: send(who[name], f"{name} 1") for name in names if name not in ("failed", "idle")}
    send(who["broke"], "broke 2", 1, "rejected")
    send(who["late"], "late 2", 25)
    score(send(who["failed"], "failed 1", -9, "rejected"), 40, passed_check=False)
    score(send(who["failed"], "failed 2", -8, "rejected"), 0, passed_check=False)
    join(who["mate"], first["pair"].entrant)
    extend(who["idle"], DEADLINE + timedelta(days=1))
    who["dropped"].memberships.update(is_dropped=True)
    first["banned"].entrant.disqualified_for = "Copied."
    first["banned"].entrant.save()
    send(student("IDLE"), "stranger 1")
    send(student("asa", "ASA", role="assistant"), "the assistant's")
    send(Account.objects.get(username="olga"), "the teacher's")
    expected = {
        "PLAIN": (["plain 1"], ""),
        "BROKE": (["broke 1"], "did not pass the check"),
        "LATE": (["late 2", "late 1"], ""),
        "FAILED": (["failed 2"], "scored more"),
        "PAIR": (["pair 1"], ""),
        "MATE": (["pair 1"], ""),
        "BANNED": (["banned 1"], "Disqualified on the site: Copied."),
        "IDLE": ([], ""),
        "account:IDLE": (["stranger 1"], "not on the roster"),
    }
    rows = listed(olga)
    assert rows.keys() == expected.keys()
    for key, (work, doubt) in expected.items():
        assert rows[key]["work"] == work
        assert doubt in rows[key]["attention"] and bool(doubt) == bool(rows[key]["attention"]), key
    times = [rows["LATE"]["handed_in"], rows["LATE"]["fallback_times"], rows["IDLE"]["extension"]]
    assert times == [f"2020-03-{time}:00:00+01:00" for time in ("07T18", "06T12", "07T17")]
    assert {key for key, row in rows.items() if row["group"]} == {"PAIR", "MATE"}
    page = olga.get(PAGE).context
    assert [(each.id, each.state) for each in page["page"]][:2] == [
        ("FAILED", "fails the check"),
        ("IDLE", "no upload"),
    ]
    assert page["dropped"] == 1


def test_the_commonest_faults_are_those_of_each_latest_upload(due, olga):
    assert "nothing to grade" in olga.get("/c/main/manage/submissions.zip").text
    for name, latest in {"ann": "slow", "bob": "slow", "cy": "crash", "di": None}.items():
        score(send(account := student(name), f"{name} 1"), causes={"mended": ""})
        score(send(account, f"{name} 2"), causes=latest and {latest: ""})
    unscored = send(student("ed"), "1", status="rejected")
    unscored.steps = [{"failure": {"cause": "slow", "headline": "", "cure": ""}}]
    unscored.save()
    faults = [(each.cause, len(each.rows)) for each in olga.get(PAGE).context["faults"]]
    assert faults == [("slow", 3), ("crash", 1)]
    Score.objects.update(passed_check=False)
    assert olga.get(PAGE).context["passed"] == 0


def test_a_student_s_number_is_never_also_their_name(site):
    hand_in = HandIn(None, Member(roster_id="17", account=Account(username="17")), None, [])
    assert (hand_in.id, hand_in.name) == ("17", "account:17")


def test_the_staff_s_uploads_stay_out_of_the_table_of_an_open_assignment(due):
    assert upload(student("asa", role="assistant")).is_trial and not upload(student("ann")).is_trial
