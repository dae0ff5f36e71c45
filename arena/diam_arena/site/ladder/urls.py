"""The addresses of the ladder."""

from django.urls import path

from diam_arena.site.ladder import pages

COMPETITION = [
    path("", pages.table, name="standings"),
    path("entrants/<int:number>", pages.entrant, name="entrant"),
    path("games", pages.games, name="games"),
    path("games/<slug:game_id>", pages.game, name="game"),
    path("games/<slug:game_id>/file", pages.game_file, name="game_file"),
    path("matches", pages.challenge, name="challenge"),
    path("matches/<int:match>", pages.match, name="match"),
    path("matches/<int:match>/games/<slug:game_id>", pages.game, name="match_game"),
    path("matches/<int:match>/games/<slug:game_id>/file", pages.game_file, name="match_game_file"),
    path("manage/retries", pages.retries, name="retries"),
]
