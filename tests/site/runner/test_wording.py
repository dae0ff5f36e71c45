import pytest

from diam_arena.bots.builds.toolchains import MissingToolchainError
from diam_arena.errors import FullDiskError
from diam_arena.site.runner.troubles import MendableError, worded


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (FullDiskError("The disk is full.", "Run the same command again."), "The disk is full."),
        (MissingToolchainError("It needs Go.", "Install Go."), "It needs Go. Install Go."),
        (MendableError("A file is missing.", "Put it back."), "A file is missing. Put it back."),
    ],
)
def test_an_organiser_is_given_only_the_cures_that_the_runner_cannot_apply(error, shown):
    assert worded(error) == shown
