import csv
import io

import pytest

from diam_arena.site.accounts.models import Account
from diam_arena.site.people import members, roster
from diam_arena.site.people.roster_file import Person
from tests.site.forms import hidden_fields
from tests.site.people.school import AI, applied, compared, enrol, make_course, send_roster
from tests.site.world import browser_of, file, program_of, rate, upload

API = "/api/v1/courses/ai"
ZOE = Person("007", "Zoë Roy", "zoe@x.edu")


def rows(community):
    return [roster.person_of(each) for each in community.members.on_roster().present().order_by("id")]


@pytest.mark.parametrize(
    ("listed", "kind", "after"),
    [
        (ZOE, None, ZOE),
        (("7", "Zoë Roy", "zoe@x.edu"), None, ZOE),
        (("7", "Zoë Roy", ""), None, ZOE),
        (("007", "", ""), None, ZOE),
        (("zoe@x.edu", "", "zoe@x.edu"), None, ZOE),
        (("70", "Zoë Roy", "zoe@x.edu"), "corrected", None),
        (("007", "Zoë Baker", "zoe@x.edu"), "corrected", None),
        (("007", "Roy, Zoe", "zr@x.edu"), "corrected", None),
        (("007", "Zoë Ann Roy", ""), "corrected", ("007", "Zoë Ann Roy", "zoe@x.edu")),
        (("007", "Bo Li", "bo@x.edu"), "conflicts", ZOE),
        (("007", "Bo Roy", ""), "conflicts", ZOE),
        (("007", "", "bo@x.edu"), "conflicts", ZOE),
        (("7", "Bo Li", ""), "conflicts", ZOE),
        (("8", "Bo Li", "zoe@x.edu"), "conflicts", ZOE),
        (("8", "Zoe Roy", ""), "conflicts", ZOE),
        (("8", "Zoë Roy", "other@x.edu"), "added", ZOE),
    ],
)
def test_a_row_changes_only_where_the_list_surely_means_its_person(school, listed, kind, after):
    row = members.add_row(school.visit, ZOE)
    changes = roster.compare(school.community, [Person(*listed)])
    kinds = [name for name in ("added", "corrected", "conflicts") if getattr(changes, name)]
    assert (kinds, changes.absent) == ([kind] if kind else [], [row] if kind == "added" else [])
    roster.apply(None, changes)
    row.refresh_from_db()
    assert roster.person_of(row) == (after or listed)


def test_the_list_is_shown_first_and_applies_as_it_was_answered(school):
    send_roster(school.browser, "id,name\n1,Ann Lee\n2,Bo Li\n3,Cy Day\n4,Di Fox\n5,Jon Kay\n6,Zoe Roy")
    before = rows(school.community)
    text = "id,name,Group\n1,Eve Orr,a\n5,John Kay,a\n6,Zoë Roy,b\n7,Gus Poe,b\n8,Di Fox,b"
    page = compared(school.browser, text)
    for words in ("In conflict", "would pass to another person", "Corrected", "Absent", "Gus Poe", "Group"):
        assert words in page.text
    assert rows(school.community) == before
    done = applied(school.browser, page, same="5", other=["8", "1"], drop=["2", "6"])
    assert "2 added, 2 corrected, 1 dropped. Left out for a conflict: 1." in done.text
    names = ["Ann Lee", "Cy Day", "Di Fox", "John Kay", "Zoë Roy", "Gus Poe", "Di Fox"]
    assert [each.name for each in rows(school.community)] == names


def test_a_list_that_has_gone_stale_is_a_conflict(school):
    page = compared(school.browser, "id,name\n1,Ann Lee\n2,Bo Li")
    send_roster(school.browser, "id,name\n1,Eve Orr")
    assert applied(school.browser, page).status_code == 409
    assert rows(school.community) == [("1", "Eve Orr", "")]


def test_a_list_applies_only_in_the_course_that_it_was_made_for(school):
    enrol(other := make_course("ml", []), "tina", role="teacher")
    page = compared(school.browser, "id,name\n1,Ann Lee")
    assert (applied(school.browser, page, "/courses/ml").status_code, rows(other)) == (409, [])


def test_someone_removed_and_listed_again_has_the_same_entrant_work_and_state(school):
    ann = enrol(school.community, "ann", "1")
    version = rate(upload(ann.account, slug="hw1"), 100)
    school.browser.post(f"/c/hw1/manage/entrants/{version.entrant_id}/disqualify", {"reason": "Copied"})
    assert "1 dropped" in send_roster(school.browser, "id\n2", drop_all="on")
    assert browser_of(ann.account).get("/c/hw1/mine").status_code == 404
    assert "as it was" in send_roster(school.browser, "id\n1\n2", leave_dropped="1")
    assert "1 brought back" in send_roster(school.browser, "id\n1\n2")
    page = browser_of(ann.account).get("/c/hw1/mine")
    assert page.context["entrant"] == version.entrant and "disqualified: Copied" in page.text


def test_each_person_has_a_link_that_works_once(school):
    send_roster(school.browser, "ID;Name\r\n007;Zoë Roy\r\n8;=1+1\r\n")
    listed = csv.DictReader(io.StringIO(school.browser.get(f"{AI}/people.csv").content.decode("utf-8-sig")))
    first, second = (row for row in listed if row["id"])
    assert (first["id"], second["name"]) == ("007", "'=1+1")
    zoe, eve = (browser_of(Account.objects.create(username=name)) for name in ("zoe", "eve"))
    assert eve.post(f"/join/{school.community.invitation}").status_code == 404
    tries = [each.post(first["link"]).status_code for each in (school.browser, zoe, zoe, eve)]
    assert tries == [409, 302, 302, 404]
    assert "on this roster already" in zoe.post(second["link"]).text


def test_a_program_sends_rosters(school):
    def send(text, query=""):
        return tina.post(f"{API}/roster{query}", file("class.csv", text.encode()))

    tina = program_of("tina")
    assert send("id,name,email\n1,Ann,a@x.edu\n2,Bo,b@x.edu").json()["added"] == ["1", "2"]
    text = "SIS Id,name,email,Seat\n10,Ann,a@x.edu,A1\n3,Cy,c@x.edu,"
    for query in ("?dry_run=true", ""):
        answer = send(text, query).json()
        lists = [answer[name] for name in ("added", "changed", "absent", "unread_columns")]
        assert lists == [["3"], ["10"], ["2"], ["Seat"]]
    before = rows(school.community)
    refused = send("id,name,email\n9,Gus,g@x.edu\n2,Eve,e@x.edu")
    assert refused.status_code == 409 and "2, Eve, e@x.edu where the roster has 2, Bo" in refused.text
    assert rows(school.community) == before and len(before) == 3


def test_a_program_makes_and_changes_a_row(school):
    def put(known_as, **fields):
        answer = tina.put(f"{API}/people/{known_as}", fields, content_type="application/json")
        return answer.json() if answer.status_code == 200 else answer.status_code

    tina, _ = program_of("tina"), program_of("ann")
    made = put("a/1", account="ann", name="Ann")
    assert [made[key] for key in ("id", "name", "account", "role")] == ["a/1", "Ann", "ann", "student"]
    assert put("a/1", account="ann") == made
    assert put("a/1", role="assistant", dropped=True) == made | {"role": "assistant", "dropped": True}
    refusals = [put("2", account="ann"), put("2", account="nobody"), put("2", role="dean"), put("2", rol="")]
    assert refusals == [409, 404, 400, 400] and not school.community.members.filter(roster_id="2").exists()
    assert put("account:tina", role="student") == 409
    assert put("t1", account="tina")["role"] == "teacher"
    assert [each["id"] for each in tina.get(f"{API}/people").json()["items"]] == ["t1", "account:asa", "a/1"]


@pytest.mark.parametrize("has_addresses", [True, False])
def test_two_exchanged_ids_never_exchange_two_people(school, has_addresses):
    def listing(bo, cy):
        lines = [f"{bo},Bo Ek,bo@x.edu", f"{cy},Cy Roy,cy@x.edu"]
        return "\n".join(
            each if has_addresses else each.rpartition(",")[0] for each in ["id,name,email", *lines]
        )

    send_roster(school.browser, listing("002", "033"))
    before = rows(school.community)
    page = compared(school.browser, listing("033", "002"))
    assert "give Cy Roy a spare id" in page.text and "It is the same person" not in page.text
    applied(school.browser, page, same=["002", "033"])
    assert rows(school.community) == before


def test_a_refused_list_leads_back_to_a_page_that_can_be_opened(school):
    people, roster_page = (f"http://testserver{AI}/{each}" for each in ("people", "roster"))
    page = school.browser.post(roster_page, file("a.csv", b"id\n1"), headers={"Referer": people})
    send_roster(school.browser, "id\n1")
    form, sent_from = hidden_fields(page), {"Referer": roster_page}
    answer = school.browser.post(f"{AI}/roster/apply", form, headers=sent_from, follow=True)
    assert answer.redirect_chain == [(people, 302)] and "Send the list again" in answer.text
    assert "only answers a form" in school.browser.get(roster_page).text
