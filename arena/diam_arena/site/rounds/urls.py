"""The addresses of rounds."""

from django.urls import path

from diam_arena.site.ladder import pages as ladder_pages
from diam_arena.site.rounds import pages

COMPETITION = [
    path("rounds", pages.season, name="season"),
    path("rounds/<int:round>", pages.round_page, name="round"),
    path("rounds/<int:round>/games", ladder_pages.games, name="round_games"),
    path("rounds/<int:round>/games/<slug:game_id>", ladder_pages.game, name="round_game"),
    path("rounds/<int:round>/games/<slug:game_id>/file", ladder_pages.game_file, name="round_game_file"),
    path("rounds/<int:round>/show", pages.show, name="show"),
    path("rounds/<int:round>/programme", pages.programme, name="programme"),
    path("rounds/<int:round>/cancel", pages.cancel, name="cancel_round"),
    path("rounds/<int:round>/count", pages.count_again, name="count_round"),
    path("rounds/<int:round>/without/<int:version>", pages.pass_over, name="pass_over"),
    path("rounds/<int:round>/retry", pages.retry, name="retry_round"),
    path("rounds/<int:round>/reveal", pages.reveal, name="reveal"),
    path("manage/rounds", pages.plan, name="plan_rounds"),
    path("manage/pages.zip", pages.export, name="export"),
]
