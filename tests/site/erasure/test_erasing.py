import io
import zipfile
from datetime import timedelta

import pytest
from django.apps import apps
from django.contrib.sessions.models import Session
from django.db.models import PROTECT

from diam_arena.results.store import Store
from diam_arena.results.store.logs import read_log
from diam_arena.results.store.search import GameFilter, find_games
from diam_arena.site.accounts.models import STAND_IN, Account
from diam_arena.site.action_log import OrganiserAction, log_action
from diam_arena.site.competitions.models import Competition
from diam_arena.site.courses.models import Coursework
from diam_arena.site.erasure import files, links, mentions, rules, work
from diam_arena.site.erasure.asking import ask_for
from diam_arena.site.erasure.models import Erasure
from diam_arena.site.ladder.models import VersionRating
from diam_arena.site.people import records
from diam_arena.site.people.models import Entrant, Member, Place, new_entrant_key
from diam_arena.site.receipts import Receipt
from diam_arena.site.rounds.models import RoundEntry
from tests.course.fake_grading import LOSES, WINS
from tests.site.erasure.conftest import write
from tests.site.erasure.searching import places_of
from tests.site.grades.klass import REPORT, Klass
from tests.site.world import browser_of, join, upload

WORDS = (
    "user id name family mail sub sso laptop file detail step code copy compiled draft fault cause end "
    "info hello log browser ill reason override mark appeal"
)
MARKS = [f"zzyzx{word}" for word in WORDS.split()]
OF_THE_COURSE = [each for each in MARKS if not each.endswith(("user", "laptop", "sub", "sso"))]


def erase(site, target):
    erasure = ask_for(None, target)
    assert work.erase_all(site), Erasure.objects.get(id=erasure.id).trouble


def test_every_column_that_points_to_a_person_is_known():
    columns = {
        name: field for each in (Account, Member, Entrant) for name, field in records.columns_to(each).items()
    }
    assert set(columns) == set(links.LINKS)
    for name, field in columns.items():
        assert not list(field.model._base_manager.values("pk", *links.LINKS[name].shown.split()))
        # Only an entrant's row outlives its erasure.
        if links.LINKS[name].fate is links.Fate.KEPT:
            assert field.related_model is Entrant or name == "site.Place.member"


def test_every_model_that_protects_a_part_of_a_competition_is_known():
    models = apps.get_app_config("site").get_models()
    protecting = {
        model.__name__
        for model in models
        for field in model._meta.fields
        if field.remote_field and field.remote_field.on_delete is PROTECT
    }
    assert protecting == {*links.PARTS, "Competition"}


def test_no_byte_of_an_erased_account_is_left_and_all_else_is_as_it_was(school, site, cache):
    klass, rival = school.klass, school.rival
    assert [each for each in MARKS if not places_of([each], site.path, cache)] == []
    before = " ".join(places_of(MARKS, site.path))
    for place in (
        *("site.sqlite:site_feedback!", "site.sqlite:site_likeness", "site.sqlite:site_organiseraction"),
        *("ladder/league.sqlite", "unrated/logs", "round-1/league.sqlite", "grading/league.sqlite"),
        *("submissions.zip!", "overrides.toml", "grading/feedback", "uploads/", "unpacked/"),
    ):
        assert place in before

    def figures():
        grades = {name: points for name, points in klass.column().items() if name != "zzyzxid"}
        return grades, klass.seen_by("bob"), [*VersionRating.objects.values()], [*RoundEntry.objects.values()]

    expected, her_browser, olga = figures(), klass.browser("zzyzxuser"), browser_of(school.olga)
    address = f"/organise/accounts/{school.account.id}/erase"
    assert "2 uploads" in olga.post(address).text and not Erasure.objects.exists()
    page = olga.post(address, {"confirmed": "yes"}, follow=True)
    assert "under way" in page.text and her_browser.get("/account").status_code == 302
    assert work.erase_all(site), Erasure.objects.get().trouble

    assert places_of(MARKS, site.path, cache) == set()
    assert not Receipt.objects.exclude(sealed=None).exists()
    assert str(school.account.id) not in [
        each.get_decoded().get("_auth_user_id") for each in Session.objects.all()
    ]
    assert "is complete" in olga.get(page.request["PATH_INFO"]).text
    assert figures() == expected
    assert site.upload(rival.sha256).read_text() == LOSES
    assert len(places_of(["rival-copy"], cache)) == 1
    with Store.open(site.ladder("hw")) as store:
        game = store.get(f"{0:016x}")
    assert (game.infos[5], game.hello_names, game.faults[0].reason) == (
        "rival-info",
        [None, "rival-hello"],
        "crash",
    )
    assert read_log(site.ladder("hw"), game, 1) == "rival-log"
    bob = klass.browser("bob")
    assert "Erased 1" in bob.get(f"/c/hw/games/{game.id}").text
    assert "Helped someone (someone) &amp; others." in bob.get("/c/hw/grade/feedback").text
    assert OrganiserAction.objects.get(text="chose to hand in v1").account.username == STAND_IN
    assert STAND_IN not in olga.get("/organise/accounts").text
    erased = f"entrants/{school.own.entrant_id}", f"versions/{school.own.id}"
    for end in ("", "manage/grades", "manage/course", "manage/people", "manage/log", *erased):
        assert olga.get(f"/c/hw/{end}", follow=True).status_code == 200, end

    # A later decision needs no new grading, and plays nothing.
    assert klass.override("bob", extra=3).status_code == 201
    klass.work()
    assert klass.seen_by("bob") == [expected[1][0] + 3] and not klass.machine.played
    assert places_of(MARKS, site.path) == set()


class Killed(BaseException):
    pass


def test_an_erasure_goes_on_after_a_kill_or_a_trouble_at_any_step(school, site, cache, monkeypatch):
    erasure = ask_for(None, school.account)
    steps = [(mentions, "remove_names"), (files, "blank_out"), (files, "copy_download"), (files, "evict")]
    for (module, name), error in zip([*steps, (work, "compact")], [Killed] * 4 + [OSError], strict=True):
        with monkeypatch.context() as patch:

            def fail(*_, error=error, **__):
                raise error("No space left on device")

            patch.setattr(module, name, fail)
            if error is Killed:
                with pytest.raises(Killed):
                    work.erase_all(site)
            else:
                assert not work.erase_all(site)
        erasure.refresh_from_db()
        assert erasure.finished_at is None
    assert "No space left" in browser_of(school.olga).get(f"/erasures/{erasure.id}").text
    assert work.erase_all(site)
    assert places_of(MARKS, site.path, cache) == set()


def test_a_teacher_erases_a_student_from_their_own_course_alone(school, site, cache):
    elsewhere = school.later.competition.community.members.create(
        account=school.account, roster_name="Kept Name"
    )
    tina, people = school.klass.browser("tina"), "/courses/hw-course/people"
    agreed = {"confirmed": "yes"}
    assert tina.post(f"{people}/{elsewhere.id}/erase", agreed).status_code == 404
    assert tina.post(f"{people}/{school.klass.members['asa'].id}/erase", agreed).status_code == 409
    assert f"{people}/{school.member.id}/erase" in tina.get(f"{people}/{school.member.id}").text
    assert tina.post(f"{people}/{school.member.id}/erase", agreed).status_code == 302
    assert work.erase_all(site)
    assert places_of(OF_THE_COURSE, site.path, cache) == set()
    assert places_of(["zzyzxuser"], site.competitions) == set()
    assert [each.roster_name for each in school.account.memberships.all()] == ["Kept Name"]
    assert not school.account.uploads.exists() and not school.account.actions.exists()


def test_a_course_goes_whole_and_its_next_year_stays(school, site, cache):
    tina = school.klass.browser("tina")
    page = tina.post("/courses/hw-course/erase", {"confirmed": "yes"})
    assert work.erase_all(site), Erasure.objects.get().trouble
    assert "is complete" in tina.get(page["Location"]).text
    assert places_of(OF_THE_COURSE, site.path, cache) == set()
    assert places_of(["rival-", "bob@example.edu"], site.path, cache) == set()
    assert [each.slug for each in Competition.objects.all()] == ["next"]
    assert len(list(site.uploads.iterdir())) == 1
    school.later.grade()
    assert list(school.later.column()) == ["dee"]


def test_a_row_that_was_graded_before_it_was_claimed_goes_with_its_student(quick_grader, site):
    klass = Klass()
    klass.student("bob", LOSES)
    members, account = klass.competition.community.members, Account.objects.create_user("zzyzxuser")
    row = members.create(roster_id="zzyzxid", roster_name="Zzyzxname")
    members.create(account=account)
    klass.grade()
    records.link_account(row, account)
    assert places_of(["zzyzxname"], site.competitions)
    erase(site, account)
    assert places_of(["zzyzx"], site.path) == set()


def test_a_graded_team_mate_keeps_the_grade_and_the_games(quick_grader, site):
    klass = Klass()
    klass.student("zzyzxuser", WINS)
    klass.student("zzzz")
    klass.team("zzzz", "zzyzxuser")
    Entrant.objects.update(key=new_entrant_key())
    klass.grade()
    klass.release()
    assert places_of(["zzyzx"], site.grading("hw"))
    erase(site, klass.members["zzyzxuser"].account)
    assert places_of(["zzyzx"], site.path) == set()
    klass.override("zzzz", extra=-1)
    klass.work()
    assert klass.seen_by("zzzz") == [99] and not klass.machine.played


def test_a_team_keeps_its_work_until_its_last_member_goes(world, site):
    Entrant.objects.filter(id=world.entrant.id).update(name="ann")
    erase(site, world.ann)
    world.entrant.refresh_from_db()
    assert world.entrant.name != "ann" and not world.entrant.standstill
    assert browser_of(world.mate).get(f"/c/main/versions/{world.new.id}").status_code == 200
    assert len(places_of(["ann-private-source"], site.uploads)) == 3
    assert places_of(["ann-private-log"], site.competitions)
    erase(site, world.mate)
    assert places_of(["ann-private"], site.path) == set()
    assert places_of(["bob-private-log"], site.competitions)


def test_a_former_team_mate_keeps_their_own_upload(world, site):
    theirs = upload(world.mate, b"mate's own")
    join(world.mate, world.rival.entrant)
    erase(site, world.ann)
    assert places_of(["ann-private"], site.path) == set()
    assert site.upload(theirs.sha256).read_bytes() == b"mate's own"


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("suspended Ann.", "suspended someone."),
        ("planned for Ann Lee, ann-marie, jo.ann and ann@x.org", None),
        ("Lee, Ann copied from Bo Ek and Roy, Cy.", "Lee, Ann copied from someone and someone."),
        ("released 17 grades for 20017", "released 17 grades for someone"),
    ],
)
def test_a_name_goes_only_where_it_stands_whole(text, left):
    assert mentions.without(["ann", "17", "20017", "", "Ek, Bo", "Cy Roy"], ["Ann Lee"])(text) == (
        left or text
    )


def test_a_partner_keeps_the_shared_work_and_its_grade(quick_grader, site):
    klass = Klass()
    klass.rubric(more=REPORT)
    sent = klass.student("zzyzxuser", WINS, late=timedelta(hours=1))
    klass.student("bob")
    account = klass.members["zzyzxuser"].account
    Entrant.objects.update(key=new_entrant_key())
    klass.coursework.extensions.create(
        member=klass.members["zzyzxuser"], until=sent.uploaded_at, reason="zzyzxill"
    )
    klass.grade()
    klass.grade_of("zzyzxuser").marks.create(item="Report", points=5, maximum=10)
    klass.override("zzyzxuser", partner="bob"), klass.override("zzyzxuser", extra=-10, reason="zzyzxreason")
    klass.work()
    klass.release()
    assert klass.seen_by("bob") == [95]
    assert "Bob is their partner" in " ".join(rules.losses(account, with_paths=False))
    erase(site, account)
    klass.override("bob", extra=1)
    klass.work()
    assert klass.seen_by("bob") == [96] and places_of(["zzyzx"], site.path) == set()
    erase(site, klass.members["bob"])
    assert not site.upload(sent.sha256).exists()


def test_an_upload_stays_while_a_former_team_mate_is_graded_on_it(quick_grader, site):
    klass = Klass()
    sent, _ = klass.student("ann", WINS), klass.student("bob")
    klass.team("bob", "ann")
    Place.objects.filter(member=klass.members["bob"]).update(state="past")
    klass.upload("bob", LOSES)
    klass.grade()
    klass.override("bob", version=sent.id)
    assert "graded on 1 upload" in " ".join(rules.losses(klass.members["ann"], with_paths=False))
    erase(site, klass.members["ann"].account)
    klass.work()
    assert klass.column() == {"bob": 100}
    erase(site, klass.members["bob"])
    assert not site.upload(sent.sha256).exists()


def test_a_name_that_is_an_ordinary_word_stays_in_peoples_words_and_in_the_logs_own(site):
    klass, later, words = Klass(), Klass("next"), "One extra mark for the report."
    Coursework.objects.filter(competition=later.competition).update(copied_from=klass.coursework)
    klass.student("mark")
    for each in klass, later:
        each.student("bob")
        assert each.override("bob", extra=1, reason=words).status_code == 201
    looks = ["There is no mark for Report yet.", "90% of the code is like Mark."]
    later.coursework.grades.update(attention=looks)
    for line in ("suspended mark", "removed mark", "changed 1 mark for Report", "removed the assignment"):
        log_action(None, line, klass.competition)
    before = list(OrganiserAction.objects.order_by("id").values_list("text", flat=True))
    account = klass.members["mark"].account
    assert '"mark" may be an ordinary word' in " ".join(rules.losses(account, with_paths=False))
    erase(site, account)
    for name in ("an override", "the assignment", klass.members["bob"].key):
        ask_for(None, klass.competition.community.members.create(roster_id=name))
    erase(site, Account.objects.create_user("override"))
    assert [each.grade_of("bob").overrides.get().reason for each in (klass, later)] == [words] * 2
    assert later.grade_of("bob").attention == [looks[0], "90% of the code is like someone."]
    after = list(OrganiserAction.objects.order_by("id").values_list("text", flat=True))
    assert after[: len(before)] == [*before[:-4], "suspended someone", "removed someone", *before[-2:]]


def test_a_reason_that_is_only_an_id_changes_nothing_else_of_the_feedback(quick_grader, site):
    klass = Klass()
    klass.student("bob", LOSES)
    klass.grade()
    klass.override("bob", extra=1, reason="utf-8")
    klass.work()

    def feedback():
        with zipfile.ZipFile(io.BytesIO(klass.grade_of("bob").draft.feedback.archive)) as archive:
            return b"".join(map(archive.read, archive.namelist()))

    before = feedback()
    assert b'charset="utf-8"' in before and b"<td>utf-8<" in before
    erase(site, klass.competition.community.members.create(roster_id="utf-8"))
    assert feedback() == before.replace(b"<td>utf-8<", b"<td>someone<")


def test_a_teacher_cannot_take_a_colleagues_name_off_the_log(site):
    klass = Klass()
    klass.student("bob")
    klass.override("bob", extra=5)
    Member.objects.filter(id=klass.members["asa"].id).update(role="student")
    erase(site, klass.members["asa"])
    assert OrganiserAction.objects.get(text__startswith="added an override").account.username == "asa"


def test_a_bystander_with_an_unread_message_stays_signed_in(world, site):
    bob = browser_of(world.bob)
    session = bob.session
    session["_messages"] = "Dropped zzyzx."
    session.save()
    ask_for(None, world.cy)
    assert "_messages" not in bob.session and bob.get("/account").status_code == 200


def test_every_graded_game_and_log_goes_though_a_house_bot_and_a_classmate_have_the_rungs_name(
    quick_grader, site
):
    klass = Klass()
    klass.competition.entrants.create(key="random", name="random", is_house_bot=True)
    klass.student("zzyzxid", WINS), klass.student("random", WINS)
    Entrant.objects.filter(key="e-zzyzxid").update(key=new_entrant_key())
    klass.grade()
    klass.upload("zzyzxid", LOSES)
    klass.grade()
    with Store.open(site.grading("hw")) as store:
        games = list(find_games(store, GameFilter("zzyzxid")))
    assert len(games) == 4
    write(site.grading("hw") / "logs" / "zzyzxid" / f"{games[0].id}-seat0.log", "zzyzxlog")
    erase(site, klass.members["zzyzxid"].account)
    assert places_of(["zzyzx"], site.path) == set()
    klass.override("random", extra=-1)
    klass.work()
    assert klass.column() == {"random": 99} and not klass.machine.played


def test_games_under_an_id_that_is_now_a_classmates_go_too(quick_grader, site):
    klass = Klass()
    sent, _ = klass.student("ann", WINS), klass.student("bob", LOSES)
    klass.grade()
    with Store.open(site.grading("hw")) as store:
        game = next(iter(find_games(store, GameFilter("ann"))))
    sent.digest = game.versions[game.seats.index("ann")]
    sent.save()
    write(site.grading("hw") / "logs" / "ann" / f"{game.id}-seat0.log", "zzyzxlog")
    for name, key in ("ann", "other"), ("bob", "ann"):
        Member.objects.filter(id=klass.members[name].id).update(roster_id=key)
    klass.grade()
    erase(site, Member.objects.get(roster_id="other"))
    assert places_of(["zzyzx", game.id, sent.digest], site.grading("hw")) == set()


def test_a_name_from_before_a_correction_goes_too_and_the_page_says_which_word_stays(site):
    klass = Klass()
    klass.student("ann"), klass.student("bob")
    ann = klass.members["ann"]
    for ann.roster_name in ("Zzyzx Lee", "Ann Ng"):
        ann.save()
    klass.override("bob", extra=1, reason="Zzyzx Lee got more, and Ng too.")
    log_action(
        None,
        f"asked for the games of {klass.upload('ann', WINS).entrant.name} to be played again",
        klass.competition,
    )
    assert [each[:5] for each in rules.losses(ann, with_paths=False) if "ordinary" in each] == ['"ng" ']
    erase(site, ann)
    assert places_of(["zzyzx", ann.alias.lower()], site.path) == set()
