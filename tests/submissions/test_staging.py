"""Downloads add up to one class, and nothing is written until it is committed."""

import shutil

import pytest

from diam_arena.errors import InputError
from diam_arena.submissions import Intake, staged, take_upload
from diam_arena.submissions.held import read_holding
from tests.course.made_up_class import bot, write_tree, zip_of

BOT, OTHER = bot(), bot(salt=1)


def moodle(folder, name, **work):
    files = {f"{who}_assignsubmission_file/{file}": data for who in work for file, data in work[who].items()}
    return write_tree(folder, {name: zip_of(files)}) / name


def take(into, *paths, **options):
    with staged(paths, into, Intake(**options), read_holding(into)) as stage:
        return {each.id: each for each in stage.commit().submissions}


def code(submission):
    return (submission.bot / "bot.py").read_bytes()


def state(folder):
    return {path: (path.read_bytes(), path.stat().st_ino) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def first(tmp_path):
    two = {"a.py": BOT, "b.py": OTHER}
    return moodle(tmp_path, "all.zip", Ann_1={"bot.py": BOT}, Bo_2={"bot.py": BOT}, Cy_3=two)


@pytest.mark.parametrize("at_once", [True, False])
def test_a_later_download_adds_and_replaces(tmp_path, first, at_once):
    late, into = moodle(tmp_path, "late.zip", Bo_2={"bot.py": OTHER}, Di_4={"bot.py": BOT}), tmp_path / "out"
    if not at_once:
        take(into, first)
        first.unlink()
    found = take(into, *[first] * at_once, late, entry_points={"3": "b.py"})
    assert [code(found[key]) for key in "124"] == [BOT, OTHER, BOT]
    assert "./b.py" in (found["3"].bot / "bot.toml").read_text()
    assert [key for key, each in found.items() if each.concerns] == (["2"] if at_once else [])
    assert take(into, late)["3"].undecided


def test_two_downloads_of_one_command_in_no_known_order_are_put_to_the_teacher(tmp_path, first):
    other = moodle(tmp_path, "other.zip", Ann_1={"bot.py": BOT}, Bo_2={"bot.py": OTHER}, Di_4={"bot.py": BOT})
    for _ in range(2):
        (concern,) = take(tmp_path / "out", other, first)["2"].concerns
        assert concern.text.startswith("other.zip and all.zip have different work")
    bo = take(tmp_path / "out", other, as_newest=True)["2"]
    assert (code(bo), bo.concerns) == (OTHER, ())


def test_taking_in_again_changes_nothing(tmp_path, first):
    found = take(tmp_path / "out", first)
    before = state(tmp_path / "out")
    assert take(tmp_path / "out", first) == found
    assert state(tmp_path / "out") == before


def test_work_that_a_whole_download_lacks_is_a_concern_until_it_is_deleted(tmp_path, first):
    take(tmp_path / "out", first)
    newer = moodle(tmp_path, "newer.zip", Ann_1={"bot.py": BOT}, Bo_2={"bot.py": BOT})
    for _ in range(2):
        kept = take(tmp_path / "out", newer)["3"]
        assert [concern.text[-8:] for concern in kept.concerns] == ["all.zip."]
    shutil.rmtree(kept.folder)
    assert list(take(tmp_path / "out", newer)) == ["1", "2"]


def test_one_late_folder_joins_a_class_of_folders(tmp_path):
    take(tmp_path / "out", write_tree(tmp_path / "class", {"ann/bot.py": BOT, "bo/bot.py": BOT}))
    write_tree(tmp_path, {"late.zip": zip_of({"cy/bot.py": BOT})})
    assert list(take(tmp_path / "out", tmp_path / "late.zip")) == ["ann", "bo", "cy"]
    shutil.rmtree(tmp_path / "class/bo")
    assert list(take(tmp_path / "out", tmp_path / "class")) == ["ann", "cy"]


def test_a_folder_named_by_an_id_keeps_the_students_name(tmp_path, first):
    take(tmp_path / "out", first)
    for _ in range(2):
        found = take(tmp_path / "out", write_tree(tmp_path / "mended", {"2/bot.py": OTHER}))
        assert (found["2"].student, code(found["2"])) == ("Bo", OTHER)


def test_a_replacement_holds_only_while_it_is_set(tmp_path, first):
    sent = write_tree(tmp_path, {"mail.zip": zip_of({"hw/bot.py": OTHER})}) / "mail.zip"
    found = take(tmp_path / "out", first, replacements={"1": sent, "9": sent})
    assert (found["1"].student, code(found["1"]), code(found["9"])) == ("Ann", OTHER, OTHER)
    assert "mail.zip" in found["1"].notes[-1] and found["9"].concerns[0].kind == "identity"
    found = take(tmp_path / "out", moodle(tmp_path, "late.zip", Di_4={"bot.py": BOT}))
    assert (list(found), code(found["1"])) == (["1", "2", "3", "4"], BOT)


def test_what_is_refused_or_not_committed_writes_nothing(tmp_path, first):
    into = tmp_path / "out"
    with staged([first], into, Intake(), read_holding(into)) as stage:
        assert code(stage.download.submissions[0]) == BOT
    assert not into.exists()
    take(into, first)
    before = state(into)
    write_tree(tmp_path, {"canvas.zip": zip_of({"a_1_9_bot.py": BOT}), "one.py": BOT})
    for paths, options, message in (
        ([moodle(tmp_path, "hw4.zip", Zed_1={"bot.py": OTHER})], {}, "is Zed in .* but Ann in all.zip"),
        ([first, tmp_path / "canvas.zip"], {}, "Canvas and Moodle"),
        ([first, tmp_path / "one.py"], {}, "not clear whose"),
        ([first], {"replacements": {"1": tmp_path / "missing.py"}}, "does not exist"),
    ):
        with pytest.raises(InputError, match=message):
            take(into, *paths, **options)
    assert state(into) == before


@pytest.mark.parametrize(
    ("name", "data", "found"),
    [
        ("agent.py", BOT, "agent.py"),
        ("../../hw.zip", zip_of({"ann/bot.py": BOT}), "bot.py"),
        ("upload", zip_of({"bot.py": BOT}), "bot.py"),
        ("strategy.c", b"// Mine", "bot.toml"),
        ("hw.zip", b"PK damaged", None),
    ],
)
def test_one_upload(tmp_path, name, data, found):
    stored, folder = write_tree(tmp_path, {"17": data}) / "17", tmp_path / "versions/17"
    submission = take_upload(stored, folder, name=name)
    assert (folder / found).exists() and submission.bot if found else "damaged" in submission.problem
    assert [path.name for path in folder.parent.iterdir()] == ["17"]
    with pytest.raises(InputError, match="in use"):
        take_upload(stored, tmp_path)
