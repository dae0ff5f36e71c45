"""The addresses of a course."""

from django.urls import path

from diam_arena.site.web.pages import course

COMPETITION = [
    path("assignment/", course.assignment, name="assignment"),
    path("assignment/<path:name>", course.kit_file, name="kit_file"),
    path("kit.zip", course.kit, name="kit"),
    path("versions/<int:number>/feedback", course.feedback, name="feedback"),
    path("versions/<int:number>/feedback.zip", course.feedback_files, name="feedback_files"),
    path("manage/course", course.manage, name="course"),
    path("manage/course/remove", course.remove, name="remove_assignment"),
    path("manage/submissions.zip", course.submissions, name="submissions"),
]
