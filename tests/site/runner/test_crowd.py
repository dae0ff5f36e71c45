from diam_arena.site.runner import loop
from diam_arena.site.runner.crowd import Crowd


def seen(*shares):
    """What is made of each second, in which the web process used that part of a core."""
    now = {"clock": 0.0, "cpu": 7.0}
    crowd = Crowd(lambda: now["cpu"], lambda: now["clock"])
    for share in shares:
        now.update(clock=now["clock"] + 1, cpu=now["cpu"] + share)
        yield crowd.is_here()


def test_a_few_visitors_and_one_slow_page_are_no_crowd():
    assert not any(seen(0.1, 0.1, 1, 0, 0.9, 0.1))


def test_a_crowd_outlasts_a_lull_and_then_goes():
    assert list(seen(0.4, 0.4, 0, 0, 0, 0, 0)) == [False, True, True, True, True, True, False]


def test_games_leave_a_core_to_a_crowd_and_still_go_on(club):
    is_crowded = [True]
    club.loop.close()
    club.loop = loop.Loop(club.folder, club._open, 0, club.log.append, lambda: is_crowded[0])
    club.decided(club.upload("ann"))
    club.rest()
    assert club.games(name="ann")
    assert club.loop.queue.games.cores == 1
    is_crowded[0] = False
    club.loop.step()
    assert club.loop.queue.games.cores == 2
