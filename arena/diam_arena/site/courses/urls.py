"""The addresses of courses."""

from django.urls import path

from diam_arena.site.courses import pages

COMPETITION = [
    path("assignment/", pages.assignment, name="assignment"),
    path("assignment/<path:name>", pages.kit_file, name="kit_file"),
    path("kit.zip", pages.kit, name="kit"),
    path("versions/<int:number>/feedback", pages.feedback, name="feedback"),
    path("versions/<int:number>/feedback.zip", pages.feedback_files, name="feedback_files"),
    path("manage/course", pages.manage, name="course"),
    path("manage/course/remove", pages.remove, name="remove_assignment"),
    path("manage/submissions.zip", pages.submissions, name="submissions"),
]
