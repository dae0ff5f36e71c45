"""The addresses of rounds, finals and the season."""

from django.urls import path

from diam_arena.site.web.pages import games, manage_rounds, season

COMPETITION = [
    path("rounds", season.season, name="season"),
    path("rounds/<int:round>", season.round_page, name="round"),
    path("rounds/<int:round>/games", games.games, name="round_games"),
    path("rounds/<int:round>/games/<slug:game_id>", games.game, name="round_game"),
    path("rounds/<int:round>/games/<slug:game_id>/file", games.game_file, name="round_game_file"),
    path("rounds/<int:round>/show", season.show, name="show"),
    path("rounds/<int:round>/programme", season.programme, name="programme"),
    path("rounds/<int:round>/cancel", manage_rounds.cancel, name="cancel_round"),
    path("rounds/<int:round>/count", manage_rounds.count_again, name="count_round"),
    path("rounds/<int:round>/without/<int:version>", manage_rounds.pass_over, name="pass_over"),
    path("rounds/<int:round>/retry", manage_rounds.retry, name="retry_round"),
    path("rounds/<int:round>/reveal", manage_rounds.reveal, name="reveal"),
    path("manage/rounds", manage_rounds.plan, name="plan_rounds"),
    path("manage/pages.zip", manage_rounds.export, name="export"),
]
