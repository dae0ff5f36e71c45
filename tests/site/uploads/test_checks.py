import errno
import io
import zipfile

import pytest
from django.utils import timezone

from diam_arena.bots import finding
from diam_arena.bots.builds.toolchains import MissingToolchainError
from diam_arena.bots.finding import find_source
from diam_arena.bots.starters import STRATEGY_FILES, write_starter
from diam_arena.engine.helper import JobTimeout
from diam_arena.errors import MachineError
from diam_arena.site.runner import admission, worker
from diam_arena.site.runner.admission import languages_used
from diam_arena.site.runner.snapshots import Rules
from diam_arena.site.runner.status import status_of
from diam_arena.site.uploads.rules import go_back_to
from tests.site.live import RANDOM_BOT
from tests.support import write


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def statuses(*versions):
    return [each.refresh_from_db() or each.status for each in versions]


def test_of_several_quick_uploads_the_newest_is_checked_first_and_the_last_that_passes_plays(club):
    versions = [club.upload("ann", words) for words in ("one", "two", "broken")]
    rejected = club.decided(versions[2])
    assert statuses(*versions[:2]) == ["waiting", "waiting"]
    assert club.decided(versions[1]).status == "active" and statuses(versions[0]) == ["waiting"]
    club.decided(versions[0])
    club.loop.step()
    assert statuses(*versions) == ["retired", "active", "rejected"]
    assert [club.folder.unpacked(each.id).exists() for each in versions] == [False, True, False]
    assert rejected.detail.startswith('It failed at the step "starts".')
    assert "It fell over." in rejected.detail and "Stand it up." in rejected.detail
    assert [(step["name"], step["status"]) for step in rejected.steps] == [
        ("upload", "passed"),
        ("start", "failed"),
    ]


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("bot.zip", zipped({"bot.py": RANDOM_BOT})[:40], "bot.zip"),
        (
            "bot.zip",
            zipped({"bot.toml": "run = 5", "bot.py": RANDOM_BOT}),
            'bot.toml: run = "5": expected a list of words',
        ),
        ("bot.zip", zipped({"bot.toml": 'run = ["ruby", "b.rb"]', "b.rb": "1"}), "uses Ruby, but the compe"),
    ],
    ids=["cut short", "bad manifest", "language"],
)
def test_an_upload_with_no_usable_bot_is_told_why(club, name, data, said):
    club.main.languages = ["python"]
    club.main.save()
    version = club.decided(club.upload("ann", file_name=name, data=data))
    assert version.status == "rejected" and said in version.detail
    assert str(club.folder.path) not in version.detail
    club.until(lambda: not club.folder.unpacked(version.id).exists())


def test_a_disk_that_fails_while_an_upload_is_read_is_no_verdict(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.EIO, "Input/output error", "bot.py")

    monkeypatch.setattr(finding, "digest_of", fail)
    with pytest.raises(MachineError, match="Input/output error"):
        worker.unpack(write(tmp_path / "sent", RANDOM_BOT), "bot.py", tmp_path / "place")


def starter_naming(folder, language, manifest, old, new):
    write_starter(folder, language)
    text = (folder / manifest).read_text("utf-8")
    assert old in text
    write(folder / manifest, text.replace(old, new, 1))
    return zipped({name: (folder / name).read_bytes() for name in find_source(folder).files})


@pytest.mark.parametrize(
    ("language", "manifest", "place", "more", "library"),
    [
        ("rust", "Cargo.toml", "[dependencies]", '\nitoa = "1"', "itoa"),
        ("javascript", "package.json", '"dependencies": {', '"left-pad": "1",', "left-pad"),
        ("go", "go.mod", "require (", "\ngolang.org/x/text v0.3.0", "golang.org/x/text"),
        (
            "java",
            "pom.xml",
            "<dependencies>",
            "<dependency><groupId>org.x</groupId><artifactId>y</artifactId></dependency>",
            "org.x:y",
        ),
    ],
)
def test_a_library_beyond_the_starters_is_rejected_by_name_unbuilt_and_holds_no_round(
    club, tmp_path, language, manifest, place, more, library
):
    files = [
        starter_naming(tmp_path / name, language, manifest, place, place + added)
        for name, added in (("plain", ""), ("greedy", more))
    ]
    plain, greedy = (club.upload("ann", file_name="bot.zip", data=data) for data in files)
    round = club.main.rounds.create(number=1, cut_off=timezone.now(), openings=1, has_house_bots=True)
    club.decided(greedy), club.decided(plain)
    assert statuses(plain, greedy) == ["active", "rejected"]
    assert f"This bot asks for {library}, which the rules do not allow." in greedy.detail
    assert [step["name"] for step in greedy.steps] == ["upload"]
    club.until(lambda: round.refresh_from_db() or round.status != "planned")
    assert round.entries.get(entrant=plain.entrant).version == plain


def test_a_manifest_that_takes_minutes_to_read_is_the_entrants_fault(club, monkeypatch):
    def overrun(*_):
        raise JobTimeout("The job was stopped.")

    monkeypatch.setattr(admission, "admit", overrun)
    data = zipped({"bot.toml": 'run = ["./bot"]\nbuild = ["cargo", "build"]', "Cargo.toml": ""})
    version = club.decided(club.upload("ann", file_name="bot.zip", data=data))
    assert version.status == "rejected" and "took minutes to read" in version.detail


def test_a_python_bots_requirements_are_no_reason_to_reject_it(club):
    manifest = 'run = ["{python}", "bot.py"]\nbuild = ["true"]'
    data = zipped({"bot.py": RANDOM_BOT, "bot.toml": manifest, "requirements.txt": "pytest\n-e ../sdk"})
    assert club.decided(club.upload("ann", file_name="bot.zip", data=data)).status == "active"


def test_every_competition_is_a_contest_whose_bots_cannot_see_the_arena(club):
    club.main.rules = {"packages": "any"}
    settings = Rules.of(club.main).settings
    assert settings.contest and settings.hides_arena


def test_untidy_work_is_taken(club):
    data = zipped({"final (2)/work/player.py": RANDOM_BOT, "__MACOSX/._player.py": "x"})
    assert club.decided(club.upload("ann", file_name="final.zip", data=data)).status == "active"


def test_a_missing_toolchain_holds_only_its_own_upload(club):
    club.executor.errors["exotic"] = MissingToolchainError("ann needs Zig, which this machine lacks.")
    held, later, other = club.upload("ann", "exotic"), club.upload("ann"), club.upload("bo")
    assert club.decided(later).status == club.decided(other).status == "active"
    club.until(lambda: statuses(held) == ["waiting"])
    assert "needs Zig" in held.detail and "needs Zig" in status_of(club.loop)["trouble"]
    club.executor.errors.clear()
    club.decided(held)
    assert statuses(held, later) == ["retired", "active"]
    assert not status_of(club.loop)["trouble"] and not held.detail


@pytest.mark.parametrize("error", [MachineError("/secret is full."), KeyError("/secret, on purpose")])
def test_the_machines_trouble_is_no_verdict_and_is_told_to_the_organiser_alone(club, error):
    club.executor.errors["mine"] = error
    version = club.upload("ann", "mine")
    club.until(lambda: statuses(version) == ["waiting"] and version.detail)
    assert "/secret" in status_of(club.loop)["trouble"] and "/secret" not in version.detail
    club.executor.errors.clear()
    assert club.decided(version).status == "active"


def test_a_lost_executor_is_opened_again(club):
    club.loop.step()
    club.executor.lost = MachineError("The scheduler has gone.")
    version = club.upload("ann")
    club.loop.step()
    assert "The scheduler has gone." in status_of(club.loop)["trouble"]
    assert club.decided(version).status == "active"
    assert (club.opened, status_of(club.loop)["trouble"]) == (2, "")


def test_a_check_that_a_kill_cut_short_begins_again(club):
    version = club.upload("ann")
    version.status = "checking"
    version.save()
    assert club.decided(version).status == "active"


@pytest.mark.parametrize("language", STRATEGY_FILES)
def test_each_starter_is_in_its_own_language_whatever_lies_beside_it(language, tmp_path):
    write_starter(tmp_path, language)
    write(tmp_path / "tools/tune.py", "pass")
    assert languages_used(find_source(tmp_path)) == {language}


def test_an_upload_that_is_held_up_does_not_undo_going_back(club):
    first = club.decided(club.upload("ann", "first"))
    second = club.decided(club.upload("ann", "second"))
    club.executor.errors["held"] = MachineError("It took too long.")
    held = club.upload("ann", "held")
    club.until(lambda: statuses(held) == ["waiting"] and held.detail)
    go_back_to(first)
    club.executor.errors.clear()
    club.decided(held)
    assert statuses(first, second, held) == ["active", "retired", "retired"]
    assert club.decided(club.upload("ann", "later")).status == "active"
