"""A made-up site, in which every private text and every name can be recognised wherever it turns up."""

from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from diam_arena.check import Report, Step, StepFailure
from diam_arena.game.records import Diagnosis, Fault
from diam_arena.results.store.logs import LogWriter
from diam_arena.site.access import Visit
from diam_arena.site.accounts import rules as tokens
from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Competition
from diam_arena.site.first_start import make_main
from diam_arena.site.ladder.models import MatchRequest
from diam_arena.site.people import places
from diam_arena.site.people.entrants import admit
from diam_arena.site.runner.models import RunnerStatus
from diam_arena.site.uploads import rules as versions
from tests.report.made_up_league import crashed, made_up_game, store_league

MARKUP = "<i>x</i>\"'"
SEEDS = [918273645, 564738291]


def file(name="bot.py", data=b"pass"):
    return {"file": SimpleUploadedFile(name, data)}


def browser_of(account, **options):
    client = Client(**options)
    if account:
        client.force_login(account)
    return client


def program_of(name):
    return Client(headers={"Authorization": f"Bearer {tokens.new_token(name)}"})


def notes(response):
    """What the page that a form led to tells its visitor."""
    return " ".join(map(str, response.context["messages"]))


def submit(client, page, action, **data):
    """Send a form as a browser on `page` does, and follow where it leads."""
    return client.post(action, data, follow=True, headers={"Referer": f"http://testserver{page}"})


def rate(version, elo, spread=30, *, is_unsure=False):
    """Do as the runner does with a version that passes and plays."""
    version.entrant.versions.filter(status="active").update(status="retired")
    version.status, version.digest = "active", version.sha256[:32] or version.entrant.key
    version.save()
    figures = {"elo": elo, "elo_low": elo - spread, "elo_high": elo + spread}
    counts = {"games": 40, "wins": 20, "draws": 5, "is_unsure": is_unsure}
    version.entrant.ratings.update_or_create(digest=version.digest, defaults=figures | counts)
    version.points.create(**figures)
    return version


def upload(account, data=b"pass", slug="main", name="bot.py"):
    return versions.upload(Visit(account, Competition.objects.get(slug=slug)), name, data)


def join(account, entrant):
    """Put an account in an entrant's team, whatever the rules say."""
    places.put(admit(account, entrant.competition.community), entrant)


def _games(old, new, rival):
    """ann's first version crashes against bob, and her second beats him, and loses to greedy."""
    ann, bob = new.entrant.key, rival.entrant.key
    lost = crashed(made_up_game(1, [ann, bob], seeds=SEEDS, versions=[old.digest, rival.digest]))
    diagnosis = Diagnosis(
        f"ann-private-cause {MARKUP}", "bot.py line 3", "ann-private-cure", "ann-private-end"
    )
    lost.faults = [Fault(0, "crash", f"ann-private-detail of {ann} against {bob} {MARKUP}", diagnosis)]
    lost.infos[4:6] = f"ann-private-info {MARKUP}", "bob-private-info"
    won = made_up_game(2, [bob, ann], winner=1, versions=[rival.digest, new.digest])
    other = made_up_game(3, ["greedy", ann], versions=["greedy", new.digest])
    house = made_up_game(4, ["greedy", "random"], versions=["greedy", "random"])
    played_at = timezone.now().isoformat()
    return [replace(each, played_at=played_at, host="secret-host") for each in (lost, won, other, house)]


def store_games(folder, games):
    store_league(folder, sorted({name for game in games for name in game.seats}), games)
    LogWriter(folder).write(games[0], [f"ann-private-log {MARKUP}", "bob-private-log"], [])


def make_world():
    """`main` has ann and her team-mate, her rival bob, and cy, who has met neither. olga organises."""
    make_main()
    main = Competition.objects.get()
    main.title, main.description = (
        f"Main {MARKUP}",
        f"**Welcome** {MARKUP} ![x](http://elsewhere.invalid/x.png)",
    )
    main.save()
    people = {name: Account.objects.create_user(name) for name in ("ann", "mate", "bob", "cy", "out")}
    people["olga"] = Account.objects.create_user("olga", is_organiser=True)
    for place, bot in enumerate(main.entrants.order_by("id")):
        rate(bot.versions.get(), 200 * place)
    ann = people["ann"]
    old = rate(upload(ann, b"ann-private-source 1"), 100)
    new = rate(upload(ann, b"ann-private-source 2", name=f"ann-private-name{MARKUP}.py"), 450)
    rejected = upload(ann, b"ann-private-source 3")
    failure = StepFailure("crash", f"ann-private-failure {MARKUP}", cure="ann-private-cure")
    steps = (Step("build", "builds", "passed"), Step("start", "starts", "failed", failure=failure))
    rejected.status, rejected.detail = "rejected", failure.explain()
    rejected.steps = Report(steps).to_dict()["steps"]
    rejected.save()
    join(people["mate"], new.entrant)
    rival = rate(upload(people["bob"], b"bob-private-source"), 500, 200, is_unsure=True)
    main.entrants.filter(id=rival.entrant_id).update(name=f"Bob {MARKUP}")
    rate(upload(people["cy"], b"cy"), 50)
    games = _games(old, new, rival)
    unrated = replace(games[0], id="abcdef0123456789")
    store_games(settings.SITE_FOLDER.ladder("main"), games)
    store_games(settings.SITE_FOLDER.unrated("main"), [unrated])
    now = timezone.now()
    match = MatchRequest.objects.create(
        asked_by=ann, version=new, rival=rival, games=[unrated.id], finished_at=now
    )
    workers = [{"name": "local", "cores": 2, "busy": 1, "trouble": ""}]
    RunnerStatus.objects.create(
        seen_at=now + timedelta(hours=1), workers=workers, activity="playing the ladder"
    )
    row = main.community.members.create(
        roster_id="17", roster_name=f"Roster {MARKUP}", roster_email="r@example.edu"
    )
    uploads = {"old": old, "new": new, "rejected": rejected, "rival": rival}
    return SimpleNamespace(
        **people, **uploads, main=main, entrant=new.entrant, games=games, match=match, row=row
    )
