// Shows the view that the address names: #games, #league, #show, #bot=NAME, #game=ID&ply=N, or else the overview.

import { el, patch, put } from "../components/dom.js";
import { badgeOf } from "../components/parts.js";
import { themeSwitch } from "../components/theme.js";
import { aboutView } from "./about.js";
import { botView } from "./bot.js";
import { gameView } from "./game.js";
import { gamesView } from "./games.js";
import { readLeague } from "./league.js";
import { follow } from "./live.js";
import { overview } from "./overview.js";
import { keepPlaces } from "./places.js";
import { showView } from "./projector.js";

/** @import {Data, View} from "./league.js" */

const find = (/** @type {string} */ selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
const main = find("main");
const places = keepPlaces(main);
let league = readLeague(JSON.parse(find("#league-data").textContent));
let leaving = new AbortController();
/** Kept, with its order of rows and its game on show. @type {View | undefined} */
let home;
/** @type {View} */
let view;

/** The view that the address names, after the address of its tab. @returns {[string, View]} */
function wantedView() {
  const query = new URLSearchParams(location.hash.slice(1) || (league.entrant ? { bot: league.entrant } : ""));
  const [game, bot] = [query.get("game"), query.get("bot")];
  if (query.has("show")) return ["#show", showView(league, query, leaving.signal)];
  if (game !== null) return ["#games", gameView(league, game, leaving.signal)];
  if (query.has("games")) return ["#games", gamesView(league, query)];
  if (bot !== null) return [bot === league.entrant ? "#bot" : "#standings", botView(league, bot)];
  if (query.has("league")) return ["#league", aboutView(league)];
  home ??= overview(league);
  return ["#standings", home];
}

function render() {
  leaving.abort();
  leaving = new AbortController();
  const [tab, wanted] = wantedView();
  view = wanted;
  put(main, view.node);
  view.update?.(league);
  document.title = [view.title, league.title].filter(Boolean).join(" · ");
  document.body.classList.toggle("showing", tab === "#show");
  for (const item of document.querySelectorAll(".tabs a"))
    item.ariaCurrent = item.getAttribute("href")?.split("=")[0] === tab ? "page" : null;
  places.arrive();
}

function showStatus(connected = true) {
  const playing = league.live === "playing";
  const text = playing
    ? connected
      ? "Live"
      : "Not connected"
    : !league.finished
      ? "Unfinished"
      : league.live && "Finished";
  patch(find(".status"), text && badgeOf({ text, tone: text === "Live" ? "good" : text === "Finished" ? "" : "warn" }));
  patch(
    find(".notice"),
    playing &&
      !connected &&
      el(
        "p.note.warn",
        {},
        "The league no longer answers, so it has probably ended or been stopped, and these tables may be out of date. The last ones are in ",
        el("code", {}, "report.html"),
        " in its results folder.",
      ),
  );
}

/** @param {Data} data */
function update(data) {
  league = readLeague(data);
  showStatus();
  view.update?.(league);
}

themeSwitch(find("[data-component=theme]"));
addEventListener("hashchange", () => {
  places.leave();
  render();
});
// A list that was held still for the reader catches up when they leave it.
if (league.live)
  main.addEventListener(
    "focusout",
    ({ target }) => /** @type {Element} */ (target).closest("[data-hold]") && setTimeout(() => view.update?.(league)),
  );
render();
showStatus();
if (league.live === "playing") follow(update, showStatus);
