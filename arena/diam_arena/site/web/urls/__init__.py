"""Every address. tests/site/web/routes*.py list each, with what each kind of visitor gets there."""

from allauth.account import views as passwords
from allauth.socialaccount import views as providers
from allauth.socialaccount.providers.openid_connect import views as openid
from django.urls import include, path

from diam_arena.site.web import errors
from diam_arena.site.web.api import api
from diam_arena.site.web.openid import FirstSignIn
from diam_arena.site.web.pages import account, games, home, ladder, manage, mine, organise
from diam_arena.site.web.urls import course, play, season

# Of allauth's pages, only those that need no mail.
_ACCOUNTS = [
    path("login/", passwords.login, name="account_login"),
    path("logout/", passwords.logout, name="account_logout"),
    path("signup/", passwords.signup, name="account_signup"),
    path("inactive/", passwords.account_inactive, name="account_inactive"),
    path("password/change/", passwords.password_change, name="account_change_password"),
    path("password/set/", passwords.password_set, name="account_set_password"),
    path("oidc/signup/", FirstSignIn.as_view(), name="socialaccount_signup"),
    path("oidc/cancelled/", providers.login_cancelled, name="socialaccount_login_cancelled"),
    path("oidc/<provider_id>/login/", openid.login, name="openid_connect_login"),
    path("oidc/<provider_id>/login/callback/", openid.callback, name="openid_connect_callback"),
]

_COMPETITION = [
    path("", ladder.table, name="standings"),
    path("entrants/<int:number>", ladder.entrant, name="entrant"),
    path("rules", ladder.rules, name="rules"),
    path("rules.md", ladder.rules_file, name="rules_file"),
    path("starters/<slug:language>.zip", ladder.starter, name="starter"),
    path("games", games.games, name="games"),
    path("games/<slug:game_id>", games.game, name="game"),
    path("games/<slug:game_id>/file", games.game_file, name="game_file"),
    path("matches", games.challenge, name="challenge"),
    path("matches/<int:match>", games.match, name="match"),
    path("matches/<int:match>/games/<slug:game_id>", games.game, name="match_game"),
    path("matches/<int:match>/games/<slug:game_id>/file", games.game_file, name="match_game_file"),
    path("mine", mine.mine, name="mine"),
    path("mine/upload", mine.upload, name="upload"),
    path("mine/rename", mine.rename, name="rename"),
    path("mine/withdraw", mine.withdraw, name="withdraw"),
    path("mine/leave", mine.leave, name="leave"),
    path("versions/<int:number>", mine.version, name="version"),
    path("versions/<int:number>/play", mine.go_back, name="go_back"),
    path("manage/settings", manage.settings, name="settings"),
    path("manage/people", manage.people, name="people"),
    path("manage/people.csv", manage.roster_links, name="roster_links"),
    path("manage/people/<int:number>/remove", manage.remove_member, name="remove_member"),
    path("manage/roster", manage.roster, name="roster"),
    path("manage/invitation", manage.renew_invitation, name="renew_invitation"),
    path("manage/entrants/<int:number>/disqualify", manage.disqualify, name="disqualify"),
    path("manage/retries", manage.retries, name="retries"),
    *season.COMPETITION,
    *course.COMPETITION,
    *play.COMPETITION,
]

urlpatterns = [
    path("", home.home, name="home"),
    path("health", home.health, name="health"),
    path("c/<slug:slug>/", include(_COMPETITION)),
    path("api/v1/", api.urls),
    path("api", home.api_guide, name="api_guide"),
    path("accounts/", include(_ACCOUNTS)),
    path("account", account.account, name="account"),
    path("account/tokens/<int:number>/revoke", account.revoke, name="revoke"),
    path("account/links/<int:number>/remove", account.unlink, name="unlink"),
    path("welcome/<slug:secret>", account.welcome, name="welcome"),
    path("join/<slug:code>", account.join, name="join"),
    path("organise/", organise.status, name="status"),
    path("organise/new", manage.new_competition, name="new_competition"),
    path("organise/log", organise.action_log, name="action_log"),
    path("organise/accounts", organise.list_accounts, name="accounts"),
    path("organise/accounts/<int:number>", organise.change_account, name="change_account"),
    path("organise/accounts/<int:number>/reset", organise.reset_link, name="reset_link"),
    *play.SITE,
]

handler400 = errors.bad_request
handler404 = errors.not_found
handler500 = errors.server_error
