import sys

import pytest

from diam_arena.results.privacy import close_to_others

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")


@pytest.mark.parametrize("own_files", [(), ("notes.txt",)])
def test_results_are_closed_but_not_the_public_page_or_a_folder_with_other_files(tmp_path, own_files):
    private = ("league.sqlite", "league.sqlite-wal", "games.jsonl", "report.html", "forfeits.csv")
    for name in (*private, "report-public.html", *own_files):
        (tmp_path / name).touch()
        (tmp_path / name).chmod(0o644)
    tmp_path.chmod(0o755)
    close_to_others(tmp_path)
    readable = {path.name for path in tmp_path.iterdir() if path.stat().st_mode & 0o077}
    assert readable == {"report-public.html", *own_files}
    assert tmp_path.stat().st_mode & 0o777 == (0o755 if own_files else 0o700)
