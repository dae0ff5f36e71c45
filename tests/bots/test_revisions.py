"""Bots from git, in repositories that each test makes."""

import os
import subprocess

import pytest

from diam_arena import InputError, MachineError, play_league
from diam_arena.bots import git as git_module
from diam_arena.bots.finding import find_source, named_apart, typed_source
from diam_arena.bots.revisions import read_revision
from diam_arena.results.store import Store
from tests.support import need, sdk_bot, write


def find_sources(bots):
    return named_apart(list(map(find_source, bots)), {})


def git(folder, *words, text=None):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    return subprocess.check_output(["git", "-C", folder, *who, *words], input=text, text=True).strip()


def commit(folder):
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message", "A change")
    return git(folder, "rev-parse", "HEAD")


def new_repository(folder):
    folder.mkdir(parents=True)
    git(folder, "init", "--quiet", "--initial-branch", "main")
    return folder


def state(folder):
    return {
        path: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.rglob("*") if path.is_file()
    }


@pytest.fixture
def club(tmp_path, monkeypatch):
    """A repository whose bot resigned in its first commit, and plays in its second."""
    need("git")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    folder = new_repository(tmp_path / "club")
    for on_turn in ("return RESIGN", "pass"):
        sdk_bot(folder / "mybot/bot.py", on_turn)
        commit(folder)
    monkeypatch.chdir(folder)
    return folder


@pytest.mark.parametrize("kind", ["sha1", "sha256"])
def test_either_kind_of_hash_works_where_bare_repositories_must_be_named(club, tmp_path, monkeypatch, kind):
    monkeypatch.setenv(
        "GIT_CONFIG_GLOBAL", str(write(tmp_path / "config", "[safe]\nbareRepository=explicit"))
    )
    folder = tmp_path / "other"
    git(tmp_path, "init", "--quiet", f"--object-format={kind}", folder)
    url = f"git+{folder.as_uri()}"
    with pytest.raises(InputError, match="is empty"):
        find_source(url)
    for on_turn in ("return RESIGN", "pass"):
        sdk_bot(folder / "bot.py", on_turn)
        made = commit(folder)
        assert [find_source(bot).commit for bot in (url, f"{folder}@HEAD")] == [made, made]
    folder.rename(tmp_path / "gone")
    assert find_source(f"{url}@{made}").commit == made


def test_a_league_file_of_commits_plays_them_and_records_each(club, tmp_path, monkeypatch):
    old, new = git(club, "rev-parse", "HEAD~1", "HEAD").split()
    url = f"git+{club.as_uri()}"
    roster = f'bots = ["mybot@HEAD~1", "ann={url}@main#subdirectory=mybot --fast"]'
    monkeypatch.chdir(tmp_path)
    results = play_league(write(club / "club.toml", roster), openings=1, move_time="60s", jobs=1, out="out")
    assert [row.bot for row in results.standings] == ["ann", "mybot@HEAD~1"]
    assert {game.reason for game in results.games()} == {"resign"}
    with Store.open(tmp_path / "out") as store:
        rows = store.run().roster
    assert [row.commit for row in rows] == [old, new]
    sdk_bot(club / "mybot/bot.py", "print()")
    commit(club)
    assert [typed_source(row.typed).version for row in rows] == [row.version for row in rows]


def test_a_commit_has_the_version_that_its_files_had(club):
    write(club / "mybot/bot.toml", 'run = ["./start"]')
    write(club / "mybot/start", "#!/bin/sh").chmod(0o755)
    write(club / "mybot/deep/é b.txt", "$Format:%H$")
    write(club / "mybot/.gitattributes", "bot.py export-ignore\n*.txt export-subst")
    (club / "mybot/link").symlink_to("start")
    sdk_bot(club / "a@b/lone.py")
    commit(club)
    versions = {path: find_source(path).version for path in ("mybot", "mybot/bot.toml", "a@b/lone.py")}
    git(club, "rm", "-rq", "a@b/lone.py", "mybot/start")
    write(club / "a@b/lone.py", "")
    commit(club)
    for path, version in versions.items():
        assert find_source(f"{path}@HEAD@{{1}}").version == version != find_source(path).version


def test_names_and_what_wins(club, monkeypatch):
    names = [each.name for each in find_sources(["mybot", "mybot@HEAD~1", "mybot/bot.py@main"])]
    assert names == ["mybot", "mybot@HEAD~1", "bot@main"]
    assert typed_source("old=mybot@HEAD~1 --depth 6").args == ("--depth", "6")
    sdk_bot(club / "mybot@HEAD/bot.py")
    assert find_source("mybot@HEAD").commit is None
    git(club, "mv", "mybot", "renamed")
    assert find_source("mybot@main").name == "mybot@main"
    monkeypatch.chdir(club / "renamed")
    commit(club)
    assert find_source(".@HEAD").name == "renamed@HEAD"


def test_nothing_is_touched_and_no_hook_or_filter_runs(club, tmp_path, monkeypatch):
    write(club / ".gitattributes", "* filter=mark")
    commit(club)
    script = f"#!/bin/sh\ntouch {tmp_path}/ran\n"
    for hook in ("post-checkout", "reference-transaction", "post-index-change", "pre-auto-gc"):
        write(club / ".git/hooks" / hook, script).chmod(0o755)
    for key in ("core.fsmonitor", "filter.mark.smudge"):
        git(club, "config", key, str(club / ".git/hooks/post-checkout"))
    monkeypatch.setenv(
        "GIT_CONFIG_GLOBAL", str(write(tmp_path / "config", f"[core]\nhooksPath={club}/.git/hooks"))
    )
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    write(club / "mybot/bot.py", "not yet committed")
    before = state(club)
    local, far = find_source("mybot@HEAD"), find_source(f"git+{club.as_uri()}#subdirectory=mybot")
    assert local.version == far.version
    assert state(club) == before and not (tmp_path / "ran").exists()


def test_a_branch_is_followed_and_a_hash_needs_the_repository_only_once(club, tmp_path):
    urls = []
    for owner in ("ann", "bo"):
        folder = new_repository(tmp_path / owner / "bot")
        sdk_bot(folder / "bot.py")
        first = commit(folder)
        urls.append(f"git+{folder.as_uri()}")
    assert [each.name for each in find_sources([f"{url}@main" for url in urls])] == [
        "ann/bot@main",
        "bo/bot@main",
    ]
    sdk_bot(folder / "bot.py", "print()")
    second = commit(folder)
    assert [find_source(urls[1] + at).commit for at in ("@main", "", "@HEAD~1")] == [second, second, first]
    folder.rename(tmp_path / "gone")
    assert find_source(f"{urls[1]}@{first}").commit == first
    with pytest.raises(InputError, match="cannot be fetched"):
        find_source(f"{urls[1]}@main")


@pytest.mark.parametrize(
    ("typed", "pinned"),
    [
        ("git+https://token@host.example/a/b.git@fix/it", "git+https://host.example/a/b.git@X"),
        ("git+ssh://git@host.example/a/b", "git+ssh://git@host.example/a/b@X"),
        ("git+git@host.example:a/b@v1#subdirectory=c/", "git+git@host.example:a/b@X#subdirectory=c"),
    ],
)
def test_a_url_is_read_and_is_recorded_without_its_token(typed, pinned):
    assert read_revision(typed).spelt("X") == pinned


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("mybot@HEAD~2", 'no commit "HEAD~2"'),
        ("mybot@", "a commit must follow"),
        ("mybot@--output=x", "a commit must follow"),
        ("other@HEAD", 'has no "other"'),
        (".@HEAD", "club@HEAD holds neither a bot.py"),
        ("..@HEAD", "needs a git repository"),
        ("git+ext::sh@HEAD", "not a repository's address"),
    ],
)
def test_a_mistake_is_explained(club, typed, words):
    with pytest.raises(InputError, match=words):
        find_source(typed)


@pytest.mark.parametrize(
    ("mode", "name", "text", "words"),
    [
        ("100644", "..", "x", "not a safe name"),
        ("120000", "bot.toml", "../../x", "leads out of the bot"),
        ("100644", "weights", "version https://git-lfs.example/spec/v1", "Git LFS"),
        ("160000", "library", None, "submodule"),
        ("100644", "large", "x" * 2000, "past the limit"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_commit_that_cannot_be_copied_whole_is_refused(club, monkeypatch, mode, name, text, words):
    monkeypatch.setattr(git_module, "MOST_BYTES", 1000)
    entry = f"blob {git(club, 'hash-object', '-w', '--stdin', text=text)}" if text else f"commit {'1' * 40}"
    tree = git(club, "mktree", text=f"{mode} {entry}\t{name}\n")
    with pytest.raises(InputError, match=words):
        find_source(f".@{git(club, 'commit-tree', '-m', 'Odd', tree)}")


def test_without_git_it_says_so(club, monkeypatch):
    monkeypatch.setattr(git_module, "find_command", lambda name: None)
    with pytest.raises(MachineError, match="Install git"):
        find_source("mybot@HEAD")
