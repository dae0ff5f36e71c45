from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import pytest
from allauth.socialaccount.models import SocialAccount
from django.db import connection
from django.utils import timezone

from diam_arena.bots.builds.cache import CacheEntry
from diam_arena.course import outputs
from diam_arena.game.records import Diagnosis, Fault
from diam_arena.results.store import database
from diam_arena.results.store.logs import LogWriter
from diam_arena.site.accounts.models import Account
from diam_arena.site.accounts.rules import add_token, issue_reset_link
from diam_arena.site.action_log import log_action
from diam_arena.site.courses.models import Coursework, Score
from diam_arena.site.erasure import notes
from diam_arena.site.grades.models import FilledGradebook, Likeness
from diam_arena.site.ladder.models import MatchRequest
from diam_arena.site.people.entrants import disqualify
from diam_arena.site.rounds.models import Round
from diam_arena.site.visitors.models import VisitorGame
from tests.course.fake_grading import LOSES, WINS
from tests.report.made_up_league import crashed, made_up_game, store_league
from tests.site.grades.conftest import quick_grader  # noqa: F401
from tests.site.grades.klass import REPORT, Klass
from tests.site.world import rate

CODE = f"{WINS}\n# zzyzxcode\n"


def _keeping_deleted_text(opened):
    opened.execute("PRAGMA secure_delete = OFF")
    return opened


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch, site):
    """A build cache of the test's own, and databases that keep deleted text, as most builds of SQLite do."""
    monkeypatch.setenv("DIAM_ARENA_CACHE", str(tmp_path / "cache"))
    for subject in ("erased", "backups", "caches"):
        site.notes(subject).unlink(missing_ok=True)
    connect = database.connect
    monkeypatch.setattr(database, "connect", lambda *given: _keeping_deleted_text(connect(*given)))
    _keeping_deleted_text(connection.connection)
    (tmp_path / "cache").mkdir()
    notes.note(site, "caches", str(tmp_path / "cache"))
    return tmp_path / "cache"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def _store_games(site, own, rival):
    game = crashed(made_up_game(1, [own.entrant.key, rival.entrant.key], versions=[own.digest, rival.digest]))
    game.faults = [Fault(0, "crash", "zzyzxfault", Diagnosis("zzyzxcause", log="zzyzxend"))]
    game.infos[4:6], game.hello_names = ("zzyzxinfo", "rival-info"), ["zzyzxhello", "rival-hello"]
    for number, place in enumerate((site.ladder("hw"), site.unrated("hw"), site.round("hw", 1))):
        stored = replace(game, id=f"{number:016x}")
        store_league(place, game.seats, [stored])
        LogWriter(place).write(stored, ["zzyzxlog", "rival-log"], [])
        write(place / "games.jsonl", stored.to_json())


def _copies(site, cache, version, text):
    write(site.unpacked(version.id) / "bot" / "bot.py", text)
    write(site.score("hw", version.id) / "logs" / "one.log", text)
    entry = CacheEntry(cache, f"{version.digest}-0")
    write(entry.folder / "bot.py", text)
    entry.release()
    Score.objects.create(version=version, status="graded", maximum=1, passed_check=True, problem=text)


@pytest.fixture
def school(quick_grader, site, cache, monkeypatch):  # noqa: F811
    """A graded class, where all that is one student's begins with zzyzx. bob sent a file that she did too."""
    # Comparing code is slow, so the one likeness is made by hand.
    monkeypatch.setattr(outputs, "Comparison", lambda *_: SimpleNamespace(pairs=[]))
    klass, olga = Klass(), Account.objects.create_user("olga", is_organiser=True)
    klass.rubric(more=REPORT)
    own = rate(klass.student("zzyzxuser", CODE), 100)
    shared = klass.upload("zzyzxuser", LOSES, late=timedelta(hours=-2), status="retired")
    rival = rate(klass.student("bob", LOSES), 50)
    klass.student("cy", WINS)
    member, bob, tina = (klass.members[name] for name in ("zzyzxuser", "bob", "tina"))
    account, coursework = member.account, klass.coursework
    member.roster_id, member.roster_name, member.roster_email = (
        "zzyzxid",
        "Zzyzxname Zzyzxfamily",
        "zzyzxmail@example.edu",
    )
    member.save()
    for entrant in klass.competition.entrants.all():
        entrant.key = f"e-{entrant.id:012x}"
        entrant.save()
    own.refresh_from_db(), rival.refresh_from_db()
    SocialAccount.objects.create(
        user=account, provider="sso", uid="zzyzxsub", extra_data={"email": "zzyzxsso@x.edu"}
    )
    add_token(account, "zzyzxlaptop")
    issue_reset_link(olga, account)
    own.file_name, own.detail, own.steps = "zzyzxfile.py", "zzyzxdetail", [{"name": "zzyzxstep"}]
    own.save()
    _store_games(site, own, rival)
    _copies(site, cache, own, "zzyzxcopy")
    _copies(site, cache, rival, "rival-copy")
    write(cache / "bots" / "home-0" / "files" / "object", "zzyzxcompiled")
    write(site.uploads / ".draft", "zzyzxdraft")
    write(site.gradebook("hw") / ".gradebook-exports.json", "zzyzxid")
    round = Round.objects.create(
        competition=klass.competition,
        number=1,
        openings=1,
        cut_off=timezone.now(),
        finished_at=timezone.now(),
        status="finished",
        games=1,
    )
    for rank, each in enumerate((rival, own), 1):
        round.entries.create(entrant=each.entrant, version=each, seed=rank, rank=rank, digest=each.digest)
    MatchRequest.objects.create(asked_by=account, version=own, rival=rival, finished_at=timezone.now())
    visit = {"seats": [0], "move_ms": 1, "state": "over", "idle_limit": timedelta(1)}
    VisitorGame.objects.create(
        entrant=own.entrant, infos=["zzyzxinfo"], fault={"cause": "zzyzxcause"}, **visit
    )
    VisitorGame.objects.create(entrant=rival.entrant, account=account, browser="zzyzxbrowser", **visit)
    coursework.extensions.create(member=member, until=klass.deadline + timedelta(hours=1), reason="zzyzxill")
    log_action(account, "chose to hand in v1", klass.competition)
    log_action(tina.account, "removed Zzyzxname Zzyzxfamily", klass.competition)
    disqualify(olga, own.entrant, "zzyzxreason")
    klass.grade()
    for who, reason in (
        ("zzyzxid", "zzyzxoverride"),
        ("bob", "Helped Zzyzxname Zzyzxfamily (zzyzxmail@example.edu) & others."),
    ):
        assert klass.override(who, reason=reason, extra=1).status_code == 201
    klass.work()
    for grade in coursework.grades.all():
        grade.marks.create(
            item="Report", points=5, maximum=10, comment="zzyzxmark" * (grade.member == member)
        )
    klass.override("cy", extra=2), klass.override("bob", extra=0.5), klass.override("zzyzxid", extra=0.5)
    klass.work()
    klass.release()
    assert klass.press("zzyzxuser", "/c/hw/grade/appeal", question="zzyzxappeal").status_code == 200
    klass.grade_of("bob").appeals.create(question="Why has Zzyzxfamily, Zzyzxname more?")
    FilledGradebook.objects.create(coursework=coursework, rows=1, content="zzyzxid,100")
    later = Klass("next")
    Coursework.objects.filter(competition=later.competition).update(copied_from=coursework)
    later.student("dee", WINS)
    Likeness.objects.create(
        coursework=later.coursework, member=later.members["dee"], other=member, share=1, sides=["zzyzxcode"]
    )
    later.coursework.grades.create(
        member=later.members["dee"], attention=["90% of the code is like zzyzxid."]
    )
    write(site.snapshots("next") / ".killed" / "hw.zip", "zzyzxcode")
    return SimpleNamespace(
        klass=klass,
        later=later,
        olga=olga,
        account=account,
        member=member,
        own=own,
        shared=shared,
        rival=rival,
        bob=bob,
    )
