"""The addresses of competitions."""

from django.urls import path

from diam_arena.site.competitions import pages

SITE = [
    path("", pages.home, name="home"),
    path("organise/new", pages.new_competition, name="new_competition"),
]
COMPETITION = [
    path("rules", pages.rules_page, name="rules"),
    path("rules.md", pages.rules_file, name="rules_file"),
    path("starters/<slug:language>.zip", pages.starter, name="starter"),
    path("manage/settings", pages.settings, name="settings"),
]
