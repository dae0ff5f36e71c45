"""The addresses of visitors' games."""

from django.urls import path

from diam_arena.site.visitors import pages

SITE = [
    path("play", pages.anywhere, name="play_anywhere"),
    path("learn", pages.learn, name="learn"),
]
COMPETITION = [
    path("play", pages.choose, name="play"),
    path("play/<int:number>", pages.board, name="visitor_game"),
    path("play/<int:number>/state", pages.state, name="visitor_state"),
    path("play/<int:number>/review", pages.review, name="visitor_review"),
    path("mine/visitors", pages.allow, name="allow_visitors"),
]
