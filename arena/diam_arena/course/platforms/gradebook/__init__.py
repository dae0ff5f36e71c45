"""The platforms' files going out: a filled-in gradebook, and Moodle's zip of feedback."""

from diam_arena.course.platforms.gradebook.book import Filled, Gradebook, read_gradebook
from diam_arena.course.platforms.gradebook.feedback import withheld_feedback, write_moodle_feedback
from diam_arena.course.platforms.gradebook.filling import StudentGrade
from diam_arena.course.platforms.gradebook.matching import Answers

__all__ = [
    "Answers",
    "Filled",
    "Gradebook",
    "StudentGrade",
    "read_gradebook",
    "withheld_feedback",
    "write_moodle_feedback",
]
