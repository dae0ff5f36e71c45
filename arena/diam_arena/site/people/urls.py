"""The addresses of people."""

from django.urls import path

from diam_arena.site.people import pages

SITE = [
    path("join/<slug:code>", pages.join, name="join"),
]
COMPETITION = [
    path("mine/rename", pages.rename, name="rename"),
    path("mine/withdraw", pages.withdraw, name="withdraw"),
    path("mine/leave", pages.leave, name="leave"),
    path("manage/people", pages.people, name="people"),
    path("manage/people.csv", pages.roster_links, name="roster_links"),
    path("manage/people/<int:number>/remove", pages.remove_member, name="remove_member"),
    path("manage/roster", pages.roster, name="roster"),
    path("manage/invitation", pages.renew_invitation, name="renew_invitation"),
    path("manage/entrants/<int:number>/disqualify", pages.disqualify, name="disqualify"),
]
