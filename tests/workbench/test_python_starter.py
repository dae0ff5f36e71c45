import subprocess
import sys

from tests.support import arena


def test_its_own_tests_pass_and_can_fail(tmp_path):
    folder = tmp_path / "mine"
    arena("new", folder)

    def run_tests():
        return subprocess.run([sys.executable, "-m", "pytest"], cwd=folder, capture_output=True, text=True)

    assert "2 passed" in run_tests().stdout
    bot = folder / "bot.py"
    bot.write_text(bot.read_text().replace("== turn.team", "== 1 - turn.team"))
    assert "2 failed" in run_tests().stdout
