"""A visitor's game as the web process keeps it. The bot's moves are made here, as the runner would."""

import json
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client
from django.utils import timezone

from diam_arena.errors import InputError
from diam_arena.game import solver
from diam_arena.site.competitions.models import Competition
from diam_arena.site.config import read_config
from diam_arena.site.people.models import Entrant
from diam_arena.site.runner.models import RunnerStatus
from diam_arena.site.visitors import rules as visitor_games
from diam_arena.site.visitors.lessons import LESSONS, judged, offered_moves
from diam_arena.site.visitors.models import VisitorGame
from diam_protocol import Position
from tests.site.world import browser_of, notes, submit

JSON = {"Accept": "application/json"}


@pytest.fixture(autouse=True)
def no_solver(monkeypatch):
    monkeypatch.setattr(solver, "available", lambda: False)


def ask_to_play(client, bot="greedy", **choices):
    form = {"bot": Entrant.objects.get(name=bot).id, "players": 2, "team": 0} | choices
    return client.post("/c/main/play", form, headers=JSON)


class Board:
    def __init__(self, client=None, bot="greedy", **choices):
        self.client = client or Client()
        self.address = ask_to_play(self.client, bot, **choices)["Location"]

    @property
    def row(self):
        return VisitorGame.objects.get(id=self.address.rpartition("/")[2])

    @property
    def state(self):
        return self.client.get(f"{self.address}/state").json()

    def send(self, **form):
        return self.client.post(f"{self.address}/state", form, headers=JSON)

    def play(self, moves):
        for move in moves.split():
            if (row := self.row).state == "bot":
                row.play(move, 1.0, f"thought of {move}")
            else:
                assert self.send(move=move, revision=row.revision).status_code == 200
        return self.state


def test_a_game_is_played_to_its_end_and_belongs_to_its_browser(world):
    board = Board()
    assert [offer["move"] for offer in board.state["offers"]] == list(Position().legal_moves())
    assert board.play("O@a")["offers"] == []
    shown = board.play("M@e O@a")
    assert json.loads(board.client.get(board.address).context["data"])["state"] == shown
    other = Board()
    for stranger in (Client(), other.client, browser_of(world.olga)):
        assert stranger.get(board.address).status_code == 404
    board.client.force_login(world.out)
    end = board.play("M@b O@e")
    assert end["result"] == {"headline": "You win", "detail": "Your side made a diam.", "tone": "good"}
    assert "no solver" in end["verdict"]["text"]
    assert board.client.get(f"{board.address}/review").context["replay"]["moves"] == board.row.moves


def test_an_account_s_game_follows_it_to_another_browser_and_not_past_signing_out(world):
    board = Board(browser_of(world.cy))
    assert browser_of(world.cy).get(board.address).status_code == 200
    board.client.post("/accounts/logout/")
    assert board.client.get(board.address).status_code == 404


@pytest.mark.parametrize(
    ("form", "status", "words"),
    [
        ({"move": "M@a", "revision": 3}, 400, "places only O and R"),
        ({"move": "b1c", "revision": 3}, 400, "belongs to the other team"),
        ({"move": "\0<b>" * 5000, "revision": 3}, 400, "is illegal"),
        ({"move": "pass", "revision": 3}, 400, "no other move"),
        ({"move": "O@c", "revision": 1}, 409, "had moved on"),
        ({"move": "O@c", "revision": "9" * 5000}, 400, "Choose a move"),
        ({"take_back": 1}, 409, "no move of yours"),
        ({}, 400, "Send one of"),
    ],
)
def test_a_bad_request_is_told_why_and_changes_nothing(world, form, status, words):
    board = Board()
    before = board.play("O@a M@b")
    answer = board.send(**form)
    assert (answer.status_code, board.state) == (status, before)
    assert words in answer.json()["detail"] and len(answer.text) < 300


def test_a_visitor_cannot_move_for_the_bot_or_after_resigning(world):
    board = Board(team=1)
    assert "bot's move" in board.send(move="O@a", revision=1).json()["detail"]
    assert board.send(resign="").json()["result"]["headline"] == "greedy wins"
    assert board.send(move="O@a", revision=2).status_code == board.send(resign="").status_code == 409


@pytest.mark.parametrize(
    ("players", "team", "partner", "turns"),
    [
        (2, 1, "bot", "bvbv"),
        (3, 0, "bot", "vbvb"),
        (3, 1, "bot", "bvbb"),
        (3, 1, "me", "bvbv"),
        (4, 0, "bot", "vbbb"),
        (4, 0, "me", "vbvb"),
        (4, 1, "bot", "bvbb"),
    ],
)
def test_who_moves(world, players, team, partner, turns):
    board, seen = Board(players=players, team=team, partner=partner), ""
    for _ in range(4):
        seen += board.state["turn"][0]
        board.play(board.row.replayed().position.legal_moves()[0])
    assert seen == turns


def test_a_take_back_undoes_the_bot_s_replies_and_takes_up_a_lost_game(world):
    board = Board()
    lost = board.play("O@a M@e O@b M@e R@c M@a")
    assert (lost["result"]["headline"], lost["undoable"]) == ("greedy wins", [0, 2, 4])
    again = board.send(take_back=2).json()
    assert (again["turn"], again["result"], again["replay"]["moves"]) == ("visitor", None, ["O@a", "M@e"])
    assert board.row.times_ms == [None, 1.0]


def test_a_stuck_seat_passes_by_itself(world):
    stuck = "O@b M@a R@b B@a O@b M@a R@b B@a R@c B@d O@c M@d R@c B@d O@c M@d"
    board = Board()
    shown = board.play(stuck)
    assert shown["replay"]["moves"] == [*stuck.split(), "pass"] and shown["turn"] == "bot"
    assert (len(board.row.times_ms), shown["undoable"][-1]) == (17, 14)


def test_a_repetition_is_a_draw(world):
    result = Board().play("O@a M@e" + " a1b e1f b1a f1e" * 2)["result"]
    assert result["headline"] == "A draw" and "third time" in result["detail"]


def test_an_entrant_is_played_only_while_its_owner_allows_it(world):
    ann, page = browser_of(world.ann), f"/c/main/entrants/{world.entrant.id}"
    offer = f"play?bot={world.entrant.id}"
    assert ask_to_play(Client(), "ann").status_code == 409 and offer not in Client().get(page).text
    assert "can now play" in notes(submit(ann, page, "/c/main/mine/visitors", open=""))
    assert offer in Client().get(page).text
    assert Client().get(f"/c/main/{offer}").context["chosen"].entrant == "ann"
    visitor, owner = Board(bot="ann"), Board(ann, "ann")
    assert "infos" not in visitor.play("O@a M@b")["replay"] and visitor.row.infos == [None, None]
    assert owner.play("O@a M@b")["replay"]["infos"] == [None, "thought of M@b"]
    ann.post("/c/main/mine/visitors")
    Entrant.objects.filter(id=world.entrant.id).update(name="Alias")
    assert visitor.state["result"]["detail"] == "Alias is no longer open to visitors."
    assert (visitor.state["undoable"], owner.state["turn"]) == ([], "visitor")
    # One who has left the team is no owner any more.
    world.ann.memberships.get().places.update(state="past")
    assert "infos" not in owner.state["replay"]


@pytest.mark.parametrize(
    "change",
    [
        lambda: Entrant.objects.filter(name="ann").update(is_withdrawn=True),
        lambda: Entrant.objects.filter(name="ann").update(disqualified_for="Copied"),
        lambda: Competition.objects.update(closes_at=timezone.now()),
    ],
)
def test_a_bot_that_no_longer_plays_is_not_played(world, change):
    ann = browser_of(world.ann)
    finished = Board(ann, "ann")
    finished.play("O@a M@e O@a M@b O@e")
    board = Board(ann, "ann")
    change()
    assert board.state["result"]["headline"] == "No result"
    assert finished.send(take_back=4).status_code == ask_to_play(ann, "ann").status_code == 409
    assert ann.get("/c/main/play").context["entrants"] == []
    assert ask_to_play(ann, "greedy").status_code == 302


def test_the_front_page_leads_to_a_competition_that_the_visitor_can_see(world):
    board = Board()
    assert Client().get("/play")["Location"] == "/c/main/play"
    Competition.objects.update(is_public=False)
    assert "No bot to play" in Client().get("/play").text
    assert board.client.get(board.address).status_code == 404
    assert browser_of(world.cy).get("/play")["Location"] == "/c/main/play"


@pytest.mark.parametrize(
    ("team", "words"), [(0, "nobody had moved for 30 minutes"), (1, "could not get a move")]
)
def test_an_idle_game_ends_and_frees_its_board(world, configure, team, words):
    configure({"visitor_games": 1})
    board = Board(team=team)
    VisitorGame.objects.update(changed_at=F("changed_at") - timedelta(minutes=29))
    assert "All boards are taken" in ask_to_play(Client()).json()["detail"]
    VisitorGame.objects.update(changed_at=F("changed_at") - timedelta(minutes=1))
    assert ask_to_play(Client()).status_code == 302
    assert words in board.state["result"]["detail"] and board.row.winner is None


def test_a_visitor_has_one_game_at_a_time_and_so_many_an_hour(world, configure):
    configure({"visitor_games": 1, "visitor_games_an_hour": 2})
    first = Board()
    second = Board(first.client)
    assert first.state["result"]["detail"] == "You began another game."
    assert "limit of 2 games an hour" in ask_to_play(first.client).json()["detail"]
    assert first.client.get("/c/main/play").context["current"] == second.row


def test_new_cookies_do_not_lift_the_limit(world, configure):
    configure({"visitor_games_an_hour": 1})
    assert [ask_to_play(Client()).status_code for _ in range(11)] == [302] * 10 + [429]
    assert ask_to_play(Client(REMOTE_ADDR="127.0.0.2")).status_code == 302


def test_one_address_cannot_take_every_board(world, configure):
    configure({"visitor_games": 4})
    assert [ask_to_play(Client()).status_code for _ in range(3)] == [302, 302, 429]
    assert ask_to_play(Client(REMOTE_ADDR="127.0.0.2")).status_code == 302


def test_old_games_are_forgotten(world, monkeypatch):
    monkeypatch.setattr(visitor_games, "_MOST_KEPT", 1)
    stale, going, older, newer = (Board() for _ in range(4))
    VisitorGame.objects.filter(id=stale.row.id).update(changed_at=timezone.now() - timedelta(days=8))
    for board in (older, newer):
        board.send(resign="")
    visitor_games.forget_old_games()
    assert set(VisitorGame.objects.all()) == {going.row, newer.row}


def test_a_visitor_is_told_why_the_bot_does_not_move(world):
    board = Board(team=1)
    RunnerStatus.objects.update(trouble="The disk of /secret is full.")
    assert board.state["delay"] == ""
    VisitorGame.objects.update(changed_at=F("changed_at") - timedelta(minutes=1))
    assert "in trouble" in board.state["delay"] and "secret" not in str(board.state)
    RunnerStatus.objects.all().delete()
    assert "is not up" in board.state["delay"]


def test_a_partner_s_crash_is_not_called_the_visitor_s_loss(world):
    board = Board(players=4, partner="bot")
    board.play("O@a M@b")
    row = board.row
    row.fault = {"cause": "KeyError"}
    row.end("crash", 1)
    result = board.state["result"]
    assert result["headline"] == "The game cannot go on"
    assert result["detail"] == "greedy, as your partner, crashed. It was entered for games of 2 players."


def test_an_offer_says_what_a_shift_carries():
    offers = {offer.pop("move"): offer for offer in offered_moves(Position.parse("MOB/R/-/-/-/-/-/- 2 4"))}
    places = {"from": {"cell": 0, "below": 1}, "to": {"cell": 1, "below": 1}}
    assert offers["a2b"] == {"pieces": "OB", **places}
    assert offers["R@a"] == {"pieces": "R", "to": {"cell": 0, "below": 3}}


def test_each_lesson_has_the_answers_that_it_speaks_of():
    positions = [Position.parse(lesson.position) for lesson in LESSONS]
    assert all(position.team == 0 and not position.outcome() for position in positions)
    right = [
        {move for move in position.legal_moves() if judged(lesson, move)["is_right"]}
        for lesson, position in zip(LESSONS, positions, strict=True)
    ]
    assert right == [set(positions[0].legal_moves()), {"O@e"}, {"O@g", "R@g", "g1f", "g1h"}, {"d1e"}, {"f1e"}]
    assert judged(LESSONS[2], "O@a")["reply"] == "B@g"
    last = positions[-1]
    diams = {move: winner for move in last.legal_moves() if (winner := last.play(move).winner) is not None}
    assert diams == {"f1e": 0, "d1e": 1} and "they win" in judged(LESSONS[-1], "d1e")["says"]


def test_the_limits_are_read_from_site_toml(site):
    site.settings.write_text('[limits]\nvisitor_idle_time = "10min"\nvisitor_games = 3')
    limits = read_config(site).limits
    assert (limits.visitor_idle_time, limits.visitor_games) == (600_000, 3)
    site.settings.write_text('[limits]\nvisitor_move_time = "none"')
    with pytest.raises(InputError, match='visitor_move_time = "none": a site needs this limit'):
        read_config(site)
