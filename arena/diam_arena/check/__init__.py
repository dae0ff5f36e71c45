"""Whether a built bot keeps to the protocol and its limits, judged by the code that judges a league."""

from diam_arena.check.findings import Asked, Report, Step, StepFailure
from diam_arena.check.steps import check_program

__all__ = ["Asked", "Report", "Step", "StepFailure", "check_program"]
