"""Unpacking keeps to its bounds and its folder, whatever it is given, and goes on to the next student."""

import bz2
import gzip
import io
import lzma
import os
import random
import stat
import struct
import tarfile
import tracemalloc
import unicodedata
import zipfile
import zlib

import pytest

from diam_arena.submissions import members, take_in, unpacking
from tests.course.made_up_class import bot, tar_of, write_tree, zip_of

BOT = bot()


def hand_in(tmp_path, files):
    """The submission of `files`, after checking that a classmate's and the rest of the disk are unharmed."""
    sent = {f"A_1_assignsubmission_file/{name}": data for name, data in files.items()}
    write_tree(tmp_path, {"class.zip": zip_of(sent | {"B_2_assignsubmission_file/bot.py": BOT})})
    before = set(tmp_path.rglob("*"))
    out = tmp_path / "deep" / "down" / "out"
    first, second = take_in(tmp_path / "class.zip", out).submissions
    assert names(second) == ["bot.py"]
    assert (second.bot / "bot.py").read_bytes() == BOT
    made = {path for path in set(tmp_path.rglob("*")) - before if not path.is_dir()}
    outside = {path for path in made if first.folder not in path.parents}
    assert outside <= {second.folder / "bot.py", out / ".diam-submissions"}
    assert not any(path.is_symlink() for path in out.rglob("*"))
    return first


def names(submission):
    found = (path for path in submission.folder.rglob("*") if path.is_file())
    return sorted(path.relative_to(submission.folder).as_posix() for path in found)


def special(name, kind, target=""):
    info = tarfile.TarInfo(name)
    info.type, info.linkname = kind, target
    return {name: info}


def zip_with(info, data=BOT, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(info, data, method)
    return buffer.getvalue()


@pytest.mark.parametrize("pack", [zip_of, tar_of])
def test_paths_stay_inside(tmp_path, pack):
    outside = ["../x", "../B_2/bot.py", "a/../../../x", "..\\..\\x", f"{tmp_path}/x", "C:\\x", ".. /x"]
    submission = hand_in(tmp_path, {"hw.zip": pack({"bot.py": BOT} | dict.fromkeys(outside, "Made up."))})
    assert submission.bot == submission.folder
    assert "lead outside" in submission.notes[0]


def test_links_and_devices_in_archives_are_left_out(tmp_path):
    secret = write_tree(tmp_path / "teacher", {"seed": "1234"})
    tar = special("a", tarfile.SYMTYPE, str(secret)) | {"a/seed": "0", "bot.py": BOT}
    tar |= special("hard", tarfile.LNKTYPE, str(secret / "seed")) | special("pipe", tarfile.FIFOTYPE)
    submission = hand_in(tmp_path, {"hw.tgz": tar_of(tar)})
    assert names(submission) == ["a/seed", "bot.py"]
    assert submission.notes == ("Left out links and special files: a, hard, pipe.",)
    assert (secret / "seed").read_text() == "1234"
    link = zipfile.ZipInfo("bot.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    submission = hand_in(tmp_path, {"hw.zip": zip_with(link, str(secret / "seed"))})
    assert (names(submission), submission.undecided) == ([], True)


def test_links_in_a_repository_are_not_followed(tmp_path):
    secret = write_tree(tmp_path / "teacher", {"seed": "1234"})
    source = write_tree(tmp_path / "class", {"ann/bot.py": BOT, "bo/bot.py": BOT})
    for name, target in (("file", secret / "seed"), ("folder", secret), ("loop", source)):
        (source / "ann" / name).symlink_to(target)
    os.mkfifo(source / "ann" / "pipe")
    (source / "cy").symlink_to(secret)
    download = take_in(source, tmp_path / "out")
    assert [names(submission) for submission in download.submissions] == [["bot.py"], ["bot.py"]]
    assert download.notes == ("Left out, as nobody's submission: cy.",)


def test_junk_is_left_out_and_does_not_count_against_the_limits(tmp_path):
    junk = ["__MACOSX/._bot.py", ".DS_Store", ".git/HEAD", "__pycache__/bot.pyc", "node_modules/a/bot.py"]
    junk += ["pyvenv.cfg", "bin/python", "my env/Lib/site-packages/a.py", "my env/Scripts/a.py", "target/bot"]
    junk += ["results/latest/league.sqlite", "results/latest/submissions/bot/bot.py"]
    junk += [f"lib/python3.12/site-packages/{n}.py" for n in range(unpacking.MAX_FILES + 1)]
    work = {"bot.py": BOT, "Cargo.toml": "", "Makefile": "", "env/world.py": "", "run.sh": "#!/bin/sh\n"}
    files = dict.fromkeys(junk, "") | work | {"bot": b"\xcf\xfa\xed\xfe"}
    submission = hand_in(tmp_path, {"hw.zip": zip_of({f"hw/{name}": data for name, data in files.items()})})
    assert (names(submission), submission.problem) == (sorted(work), None)
    assert [name for name in work if os.access(submission.folder / name, os.X_OK)] == ["run.sh"]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *(("Übung für José", encoding) for encoding in ("utf-8", "utf_8", "cp437", "cp850", "cp1252")),
        *(("Søren Ångström Conceição", encoding) for encoding in ("cp850", "cp1252")),
        ("Łukasz Dvořák Żółć", "cp1250"),
        *(("Домашнее задание", encoding) for encoding in ("cp866", "cp1251")),
        ("課題の提出", "cp932"),
        ("人工智能作业", "gbk"),
    ],
)
def test_names_in_old_encodings(tmp_path, name, encoding):
    write_tree(tmp_path, {"a.zip": zip_of({f"{name}_1_assignsubmission_file/{name}.py": BOT}, encoding)})
    (submission,) = take_in(tmp_path / "a.zip", tmp_path / "out").submissions
    assert (submission.student, submission.bot.name) == (name, f"{name}.py")


@pytest.mark.parametrize("encoding", ["cp852", "mac_roman"])
def test_names_in_an_encoding_that_is_not_known_lose_no_file(tmp_path, encoding):
    files = {"bot.py": BOT, "Ü.txt": b"1", "é.txt": b"2", "ü.txt": b"3"}
    submission = hand_in(tmp_path, {"hw.zip": zip_of(files, encoding)})
    assert {(submission.folder / name).read_bytes() for name in names(submission)} == {*files.values()}


def test_names_from_a_mac_and_in_the_unicode_field(tmp_path):
    decomposed = unicodedata.normalize("NFD", "é.py")
    assert names(hand_in(tmp_path, {"hw.zip": zip_of({decomposed: BOT}, "utf-8")})) == ["é.py"]
    info = zipfile.ZipInfo("_.py")
    info.extra = struct.pack("<HHBI", 0x7075, 10, 1, zlib.crc32(b"_.py")) + "ő.py".encode()
    assert names(hand_in(tmp_path, {"hw.zip": zip_with(info)})) == ["ő.py"]


def test_names_that_clash_or_that_a_system_refuses_lose_no_file(tmp_path):
    odd = ["a", "a/b", "A/c", "Notes", "notes", "aux.c", "what?", "end.", "\x1b[2J", "é" * 200]
    files = {name: f"Number {at}" for at, name in enumerate(odd)} | {"bot.py": BOT.decode()}
    submission = hand_in(tmp_path, {"hw.zip": zip_of(files)})
    assert sorted((submission.folder / name).read_text() for name in names(submission)) == sorted(
        files.values()
    )
    assert len({name.casefold() for name in names(submission)}) == len(files)
    assert {"_aux.c", "what_", "end_", "_[2J"} < set(names(submission))


@pytest.mark.parametrize(
    ("name", "compress"),
    [
        ("a.tar", bytes),
        ("a.TAR.BZ2", bz2.compress),
        ("a.tar.xz", lzma.compress),
        ("a.tar-1.gz", gzip.compress),
    ],
)
def test_kinds_of_tar(tmp_path, name, compress):
    assert names(hand_in(tmp_path, {name: compress(gzip.decompress(tar_of({"a/bot.py": BOT})))})) == [
        "bot.py"
    ]


def nested(levels):
    return zip_of({"in.zip": nested(levels - 1)} if levels > 1 else {"bot.py": BOT})


def locked():
    data = bytearray(zip_of({"bot.py": BOT}))
    data[data.rindex(b"PK\1\2") + 8] |= 1
    return bytes(data)


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda: nested(unpacking.MAX_NESTING + 1), "within more than the limit of 4 archives"),
        (lambda: zip_of({f"{n}.zip": zip_of({}) for n in range(30)}), "limit of 20 archives"),
        (lambda: zip_of({"bot.py": BOT} | {str(n): "" for n in range(2000)}), "limit of 2,000 files"),
        (lambda: zip_of({"a/" * 30 + "bot.py": BOT}), "deeper than the limit"),
        (lambda: tar_of({"a" * 20_000: ""}), "index that is too large"),
        (lambda: zip_with("bot.py", method=zipfile.ZIP_BZIP2), "another method"),
        (lambda: zip_of({"a/" * 30_000 + str(n): "" for n in range(80)}), "index that is too large"),
        (locked, "locked with a password"),
    ],
)
def test_limits_leave_the_submission_to_the_teacher(tmp_path, make, problem):
    submission = hand_in(tmp_path, {"hw.zip": make()})
    assert (submission.bot, submission.undecided) == (None, True)
    assert problem in submission.problem


def test_the_deepest_nesting_allowed(tmp_path):
    assert names(hand_in(tmp_path, {"hw.zip": nested(unpacking.MAX_NESTING)})) == ["bot.py"]


def test_a_bomb_is_not_expanded(tmp_path, monkeypatch):
    film = zip_of({"bot.py": BOT, "film.mp4": bytes(unpacking.MAX_BYTES)})
    tar = tar_of({"bot.py": BOT, "zeros": bytes(40 << 20)})
    monkeypatch.setattr(unpacking, "MAX_ARCHIVE_BYTES", 16 << 20)
    tracemalloc.start()
    try:
        kept = hand_in(tmp_path / "a", {"hw.zip": film})
        stopped = hand_in(tmp_path / "b", {"hw.tgz": tar})
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (names(kept), kept.problem) == (["bot.py"], None)
    assert kept.notes == ("Left out what does not fit in the limit of 64 MB: film.mp4.",)
    assert stopped.problem == "hw.tgz unpacks to more than the limit of 16 MB."
    assert peak < 20 << 20


def test_a_size_that_lies_and_a_long_index(tmp_path, monkeypatch):
    data = bytearray(zip_of({"bot.py": bytes(1 << 20)}))
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, 10)
    assert hand_in(tmp_path, {"hw.zip": bytes(data)}).problem.startswith("bot.py is damaged")
    monkeypatch.setattr(members, "MAX_ENTRIES", 5)
    for pack in (zip_of, tar_of):
        assert "limit of 5 files" in hand_in(tmp_path, {"hw.zip": pack(dict.fromkeys("abcdef", ""))}).problem


def test_damage_anywhere_never_stops_the_rest_or_passes_for_a_bot(tmp_path):
    generator = random.Random(1)
    sent = {}
    for number in range(300):
        data = bytearray((zip_of, tar_of)[number % 2]({"hw/bot.py": BOT}))
        for _ in range(generator.randint(1, 4)):
            data[generator.randrange(len(data))] = generator.randrange(256)
        sent[f"s{number}.zip"] = bytes(data)
    submissions = take_in(write_tree(tmp_path / "in", sent), tmp_path / "out").submissions
    assert len(submissions) == 300
    assert all(s.problem or (s.bot / "bot.py").read_bytes() == BOT for s in submissions)
