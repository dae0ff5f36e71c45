from datetime import timedelta

from django.test import Client
from django.utils import timezone

from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Competition
from diam_arena.site.rounds.freezing import freeze
from diam_arena.site.uploads.models import Version
from tests.site.live import RANDOM_BOT
from tests.site.world import browser_of, file, program_of

API = "/api/v1/competitions/main"


def test_staff_try_an_upload_before_the_opening_and_it_never_plays(club):
    Competition.objects.update(opens_at=timezone.now() + timedelta(days=1))
    asa = Account.objects.create_user("asa")
    club.main.community.members.create(account=asa, role="assistant")

    def upload(name):
        return program_of(name).post(f"{API}/versions", file(data=RANDOM_BOT.encode()))

    def in_round(number):
        round = club.main.rounds.create(number=number, format="swiss", openings=1, cut_off=timezone.now())
        assert freeze(round) == []
        club.main.rounds.update(status="cancelled")
        return round.entries.filter(entrant__name="asa").exists()

    assert upload("ann").status_code == 409
    assert "data-upload" in browser_of(asa).get("/c/main/mine").text
    trial = club.decided(Version.objects.get(id=upload("asa").json()["id"]))
    assert trial.status == "active"
    assert "trial" in browser_of(asa).get(f"/c/main/versions/{trial.id}").text
    Competition.objects.update(opens_at=None)
    club.rest()
    assert "asa" not in Client().get(f"{API}/standings").text and not in_round(1)
    club.decided(Version.objects.get(id=upload("asa").json()["id"]))
    assert "asa" in Client().get(f"{API}/standings").text and in_round(2)
