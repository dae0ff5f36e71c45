from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from diam_arena.site.models import Version
from diam_arena.site.services.first_start import prepare
from diam_arena.site.services.tokens import new_token


def test_an_upload_is_kept_and_then_ranked(site):
    assert prepare().startswith("http://testserver/welcome/")
    ann = Client(headers={"Authorization": f"Bearer {new_token('ann')}"})
    answer = ann.post("/api/v1/competitions/main/versions", {"file": SimpleUploadedFile("bot.py", b"pass")})
    assert answer.status_code == 202
    version = Version.objects.get(id=answer.json()["id"])
    assert site.upload(version.sha256).read_bytes() == b"pass"
    assert "detail" in ann.get(f"/api/v1/versions/{version.id}").json()
    assert "detail" not in Client().get(f"/api/v1/versions/{version.id}").json()
    assert ann.get("/api/v1/competitions/main/standings").json() == {"items": [], "count": 0}
    Version.objects.update(status="active", digest="d")
    version.entrant.ratings.create(digest="old", games=2, elo=50, elo_low=1, elo_high=90)
    version.entrant.ratings.create(digest="d", games=3, elo=5, elo_low=1, elo_high=9)
    table = ann.get("/api/v1/competitions/main/standings").json()
    assert (table["count"], table["items"][0]["entrant"], table["items"][0]["elo"]) == (5, "ann", 5)
    assert Client().post("/api/v1/competitions/main/versions").status_code == 401
    assert Client().get("/api/v1/openapi.json").status_code == 200
