import pytest


@pytest.fixture(scope="session", autouse=True)
def laptop(tmp_path_factory):
    """A user with an awkward name."""
    home = tmp_path_factory.mktemp("Zoë & co (1)")
    (home / "Temp").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("DIAM_ARENA_CACHE", raising=False)
        patch.delenv("PYTHONUTF8", raising=False)
        patch.setenv("LOCALAPPDATA", str(home))
        for name in ("TMPDIR", "TEMP", "TMP"):
            patch.setenv(name, str(home / "Temp"))
        yield home


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
