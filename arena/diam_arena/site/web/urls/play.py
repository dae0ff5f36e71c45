"""The addresses of playing a bot in the browser."""

from django.urls import path

from diam_arena.site.web.pages import play

SITE = [path("play", play.anywhere, name="play_anywhere"), path("learn", play.learn, name="learn")]
COMPETITION = [
    path("play", play.choose, name="play"),
    path("play/<int:number>", play.board, name="visitor_game"),
    path("play/<int:number>/state", play.state, name="visitor_state"),
    path("play/<int:number>/review", play.review, name="visitor_review"),
    path("mine/visitors", play.allow, name="allow_visitors"),
]
