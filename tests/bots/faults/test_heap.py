"""A starter whose live data fits the memory limit must not forfeit for the garbage that its runtime keeps."""

import pytest

from diam_arena.bots.starters import STRATEGY_FILES, write_starter
from tests.bots.faults.test_slips import faults_of
from tests.support import need

# Each keeps 60 to 140 MB alive, and replaces it several times over.
CHURN = {
    "java": (
        "mvn",
        "    List<String> moves =",
        "var live = new byte[60_000][]; for (int i = 0; i < 400_000; i++) live[i % 60_000] = new byte[1000];",
    ),
    "javascript": (
        "npm",
        "  const { position",
        "const live = []; for (let i = 0; i < 500e3; i++) live[i % 100e3] = new Array(120).fill(i);",
    ),
    "go": (
        "go",
        "\tfor _, move",
        "live := make([][]byte, 140e3); "
        "for i := range 600_000 { live[i%140e3] = append(make([]byte, 0, 1000), 1) }",
    ),
    "ruby": ("ruby", "  win = ", "live = []; 500_000.times { |i| live[i % 100_000] = 'x' * 980 }"),
}


@pytest.mark.slow
@pytest.mark.parametrize("language", CHURN)
def test_a_starter_keeps_within_256_mb(tmp_path, language):
    command, anchor, code = CHURN[language]
    need(command)
    write_starter(tmp_path, language)
    strategy = tmp_path / STRATEGY_FILES[language]
    before, _, after = strategy.read_text("utf-8").partition(anchor)
    assert after
    strategy.write_text(f"{before}{code}\n{anchor}{after}", "utf-8")
    assert faults_of(tmp_path, memory_bytes=256 << 20) == []
