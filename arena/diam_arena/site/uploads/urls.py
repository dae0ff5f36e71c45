"""The addresses of uploads."""

from django.urls import path

from diam_arena.site.uploads import pages

COMPETITION = [
    path("mine", pages.mine, name="mine"),
    path("mine/upload", pages.upload, name="upload"),
    path("versions/<int:number>", pages.version, name="version"),
    path("versions/<int:number>/play", pages.go_back, name="go_back"),
]
