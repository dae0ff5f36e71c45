"""What `submit` sends, where it sends it, and what `status` then shows."""

import io
import json
import subprocess
import zipfile
from datetime import timedelta

import pytest
from django.utils import timezone

from diam_arena.errors import InputError
from diam_arena.site.client.packing import packed
from diam_arena.site.competitions.models import Competition
from diam_arena.site.rounds.models import Round
from diam_arena.site.runner.worker import unpack
from diam_arena.site.uploads.models import Version
from tests.support import need, write


def files_in(bot):
    with zipfile.ZipFile(io.BytesIO(packed(str(bot)).data)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_a_folder_is_sent_without_its_litter(tmp_path):
    for name in ("bot.py", "book/a.txt", ".git/config", "__pycache__/bot.pyc"):
        write(tmp_path / "mine" / name, "x")
    assert sorted(files_in(tmp_path / "mine")) == ["book/a.txt", "bot.py"]
    with pytest.raises(InputError, match="there is nothing at"):
        packed(str(tmp_path / "typo.py"))


def test_a_revision_is_sent_as_it_was_committed(tmp_path):
    need("git")
    git = ["git", "-C", tmp_path, "-c", "user.name=a", "-c", "user.email=a@example.edu"]
    subprocess.run([*git, "init", "-q"], check=True)
    for text in ("old", "new"):
        for name in ("mine/bot.py", "mine/search.py", "lone.py"):
            write(tmp_path / name, text)
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-qm", text], check=True)
    assert files_in(f"{tmp_path}/mine@HEAD~1") == {"bot.py": "old", "search.py": "old"}
    assert files_in(f"git+{tmp_path.as_uri()}#subdirectory=mine")["bot.py"] == "new"
    assert packed(f"{tmp_path}/lone.py@HEAD~1") == ("lone.py", b"old", tmp_path / "lone.py")


def test_arguments_and_built_in_bots_reach_the_site_and_the_rest_is_refused(tmp_path):
    bot = write(tmp_path / "deep.py", "pass")
    for at, (word, run) in enumerate([(f"{bot} --say 'é \"'", ("deep.py", "--say", 'é "')), ("greedy", ())]):
        name, data, _ = packed(word)
        (tmp_path / name).write_bytes(data)
        source = unpack(tmp_path / name, name, tmp_path / str(at)).source
        assert source.recipe.run[-3:] == run if run else "greedy.py" in source.files
    for word, said in ((f"a=DEPTH=6 {bot}", "variables or limits"), ("master", "solver")):
        with pytest.raises(InputError, match=said):
            packed(word)


def test_a_remembered_competition_is_never_used_while_another_may_be_meant(world, url, run, tmp_path):
    def sent(bot, *flags):
        said = run("submit", write(tmp_path / bot, bot), "--no-wait", *flags).out
        slug = Version.objects.latest("id").entrant.competition.slug
        assert f"is uploaded to {slug}" in said
        return slug

    def refused(bot, *flags):
        before = Version.objects.count()
        said = run("submit", write(tmp_path / bot, bot), *flags, status=2).err
        assert Version.objects.count() == before
        return said

    assert "Which site?" in refused("one.py")
    assert sent("one.py", "--to", url) == sent("one.py") == sent("spare.py") == "main"
    second = Competition.objects.create(slug="hw2", community=world.main.community)
    assert "hw2 is new since then" in refused("one.py") and "hw2 is new" in refused("one.py", "--to", url)
    assert "has not been sent before" in refused("two.py")
    assert "several competitions: main, hw2" in refused("two.py", "--to", url)
    assert (sent("one.py", "--competition", "main"), sent("two.py", "--to", "site:hw2")) == ("main", "hw2")
    run("status", "--competition", "hw2")
    assert (sent("one.py"), sent("two.py")) == ("main", "hw2")
    assert sent("two.py", "--competition", "main") and "gone to hw2 too" in refused("two.py")
    Competition.objects.filter(id=world.main.id).update(closes_at=timezone.now())
    assert "its time is up, and hw2 is open" in refused("one.py")
    assert sent("two.py", "--competition", second.slug) == sent("two.py") == "hw2"


def test_a_bot_that_went_to_two_sites_is_asked_about(serve, run, tmp_path):
    bot = write(tmp_path / "bot.py", "pass")
    for _ in range(2):
        run("submit", bot, "--to", serve()[0], "--no-wait")
    assert "Which site? You have used" in run("submit", bot, status=2).err


def test_status_shows_the_rank_the_versions_and_the_next_cut_off(world, url, run):
    assert "No site is remembered" in run("status", status=2).err
    Round.objects.create(
        competition=world.main, number=1, openings=1, cut_off=timezone.now() + timedelta(hours=5)
    )
    Competition.objects.update(title="Cup \x1b[2J")
    text = " ".join(run("status", "--to", url).out.split())
    for words in (
        "Cup \\x1b",
        "Rank 3 of 7, not settled",
        "450 (420 to 480)",
        "(in 5 h), for Round 1",
        "v2 plays",
    ):
        assert words in text
    data = json.loads(run("status", "--json").out)
    assert (data["rank"], data["handed_in"], data["site"]) == (3, None, url)
    assert [(each["number"], each["id"]) for each in data["versions"]][-1] == (1, world.old.id)
