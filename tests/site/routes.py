"""Every route, and what each kind of visitor gets there. A route that is not listed fails test_routes.py.

The roles are in the order of ROLES: nobody, an account that has joined nothing, an entrant who has no part
in the game or the match, the rival in them, the owner of all that the address names, and an organiser.
When the competition is for members only, the first two must get 404 from every route that names it.
"""

from typing import NamedTuple

ROLES = (None, "out", "cy", "bob", "ann", "olga")
IN = "sign in"
"""A page leads to the sign-in form, and the API answers 401."""

EVERYONE = (200,) * 6
ACCOUNTS = (IN, *(200,) * 5)
OWNER = (IN, 403, 403, 403, 200, 200)
BOTH_SIDES = (IN, 403, 403, 200, 200, 200)
ORGANISERS = (IN, 403, 403, 403, 403, 200)
ORGANISERS_DO = (IN, 403, 403, 403, 403, 302)
ENTRANTS_DO = (IN, 403, 302, 302, 302, 403)
SIGNED_OUT = (200, *(302,) * 5)


class Route(NamedTuple):
    name: str
    address: str
    answers: tuple
    form: dict | None = None
    """With one, it is a POST. A `file` is uploaded."""
    is_json: bool = False


C, API = "/c/main", "/api/v1/competitions/main"
ROUTES = [
    Route("home", "/", EVERYONE),
    Route("health", "/health", EVERYONE),
    Route("api_guide", "/api", EVERYONE),
    Route("standings", f"{C}/", EVERYONE),
    Route("entrant", C + "/entrants/{entrant}", EVERYONE),
    Route("rules", f"{C}/rules", EVERYONE),
    Route("rules_file", f"{C}/rules.md", EVERYONE),
    Route("starter", f"{C}/starters/c.zip", EVERYONE),
    Route("games", f"{C}/games?entrant=ann", EVERYONE),
    Route("game", C + "/games/{game}", EVERYONE),
    Route("game_file", C + "/games/{game}/file", BOTH_SIDES),
    Route("challenge", f"{C}/matches", ENTRANTS_DO, {"rival": "greedy"}),
    Route("match", C + "/matches/{match}", BOTH_SIDES),
    Route("match_game", C + "/matches/{match}/games/{unrated}", BOTH_SIDES),
    Route("match_game_file", C + "/matches/{match}/games/{unrated}/file", BOTH_SIDES),
    Route("mine", f"{C}/mine", ACCOUNTS),
    Route("upload", f"{C}/mine/upload", (IN, *(302,) * 5), {"file": b"pass"}),
    Route("withdraw", f"{C}/mine/withdraw", ENTRANTS_DO, {}),
    Route("leave", f"{C}/mine/leave", (IN, 403, 409, 409, 302, 403), {}),
    Route("version", C + "/versions/{rejected}", OWNER),
    Route("go_back", C + "/versions/{old}/play", (IN, 403, 403, 403, 302, 403), {}),
    Route("settings", f"{C}/manage/settings", ORGANISERS),
    Route("settings", f"{C}/manage/settings", ORGANISERS, {"title": ""}),
    Route("people", f"{C}/manage/people", ORGANISERS),
    Route("roster_links", f"{C}/manage/people.csv", ORGANISERS),
    Route("remove_member", C + "/manage/people/{row}/remove", ORGANISERS_DO, {}),
    Route("roster", f"{C}/manage/roster", ORGANISERS_DO, {"file": b"id,name\n1,Di"}),
    Route("renew_invitation", f"{C}/manage/invitation", ORGANISERS_DO, {}),
    Route("disqualify", C + "/manage/entrants/{entrant}/disqualify", ORGANISERS_DO, {"reason": "Copied"}),
    Route("retries", f"{C}/manage/retries", ORGANISERS),
    Route("retries", f"{C}/manage/retries", ORGANISERS_DO, {"kind": "reason", "what": "timeout"}),
    Route("status", "/organise/", ORGANISERS),
    Route("new_competition", "/organise/new", ORGANISERS),
    Route("new_competition", "/organise/new", ORGANISERS, {"title": ""}),
    Route("action_log", "/organise/log", ORGANISERS),
    Route("accounts", "/organise/accounts", ORGANISERS),
    Route("change_account", "/organise/accounts/{ann}", ORGANISERS_DO, {"change": "promote"}),
    Route("reset_link", "/organise/accounts/{ann}/reset", ORGANISERS, {}),
    Route("account", "/account", ACCOUNTS),
    Route("account", "/account", ACCOUNTS, {"label": "laptop"}),
    Route("revoke", "/account/tokens/{token}/revoke", (IN, 404, 404, 404, 302, 404), {}),
    Route("unlink", "/account/links/1/remove", (IN, *(404,) * 5), {}),
    Route("welcome", "{welcome}", EVERYONE),
    Route("join", "/join/{invitation}", EVERYONE),
    Route("join", "/join/{invitation}", (IN, *(302,) * 5), {}),
    Route("account_login", "/accounts/login/", SIGNED_OUT),
    Route("account_signup", "/accounts/signup/", SIGNED_OUT),
    Route("account_logout", "/accounts/logout/", (302, *(200,) * 5)),
    Route("account_inactive", "/accounts/inactive/", EVERYONE),
    # These accounts have no password yet.
    Route("account_change_password", "/accounts/password/change/", (IN, *(302,) * 5)),
    Route("account_set_password", "/accounts/password/set/", ACCOUNTS),
    # This site has no provider. test_openid.py has one.
    Route("socialaccount_signup", "/accounts/oidc/signup/", (302,) * 6),
    Route("socialaccount_login_cancelled", "/accounts/oidc/cancelled/", EVERYONE),
    Route("openid_connect_login", "/accounts/oidc/sso/login/", (404,) * 6),
    Route("openid_connect_callback", "/accounts/oidc/sso/login/callback/", (404,) * 6),
    Route("api-root", "/api/v1/", (404,) * 6),
    Route("openapi-json", "/api/v1/openapi.json", EVERYONE),
    Route("list_competitions", "/api/v1/competitions", EVERYONE),
    Route("list_standings", f"{API}/standings", EVERYONE),
    Route("upload_version", f"{API}/versions", (IN, *(202,) * 5), {"file": b"pass"}),
    Route("get_version", "/api/v1/versions/{rejected}", EVERYONE),
    Route("get_source", "/api/v1/versions/{old}/source", OWNER),
    Route("list_games", f"{API}/games?entrant=ann", EVERYONE),
    Route("get_game", API + "/games/{game}", EVERYONE),
    Route("list_logs", API + "/games/{game}/logs", BOTH_SIDES),
]
