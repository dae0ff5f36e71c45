"""The addresses of the runner's pages."""

from django.urls import path

from diam_arena.site.runner import pages

SITE = [
    path("health", pages.health, name="health"),
    path("organise/", pages.status, name="status"),
]
