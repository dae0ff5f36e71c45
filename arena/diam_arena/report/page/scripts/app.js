// Shows the view that the address names: #games, #league, #bot=NAME, #game=ID&ply=N, or else the overview.

const main = document.querySelector("main");
const status = document.querySelector(".status");
const root = document.documentElement;
let league = readLeague(JSON.parse(document.getElementById("league-data").textContent));
const feature = createFeature(() => league);
const query = () => new URLSearchParams(location.hash.slice(1));

function currentView(wanted) {
  if (wanted.has("game")) return ["#games", gameView(league, wanted.get("game"))];
  if (wanted.has("games")) return ["#games", gamesView(league, wanted)];
  if (wanted.has("bot")) return ["#", botView(league, wanted.get("bot"))];
  if (wanted.has("league")) return ["#league", aboutView(league)];
  return ["#", overviewView(league, feature)];
}

function render() {
  const focused = document.activeElement;
  const [tab, view] = currentView(query());
  put(main, view);
  for (const item of document.querySelectorAll(".tabs a")) item.ariaCurrent = item.getAttribute("href") === tab ? "page" : null;
  (focused.isConnected ? focused : document.getElementById(focused.id) ?? main).focus({ preventScroll: true });
}

function showStatus(connected = true) {
  const unfinished = league.games < league.scheduled;
  if (league.live === "playing") put(status, connected ? el("span.badge.good.live", {}, "Live") : el("span.badge.warn", {}, "Not connected"));
  else put(status, unfinished ? el("span.badge.warn", {}, "Unfinished") : league.live && el("span.badge", {}, "Finished"));
}

function update(data) {
  league = readLeague(data);
  showStatus();
  // A replay does not change, and a list of choices would close under the pointer.
  const choosing = document.activeElement.matches("select") && (!CSS.supports("selector(:open)") || document.activeElement.matches(":open"));
  if (query().has("game") || choosing) return;
  const scrolled = [...main.querySelectorAll(".scroll")].map((box) => [box.scrollLeft, box.scrollTop]);
  render();
  main.querySelectorAll(".scroll").forEach((box, index) => box.scrollTo(...(scrolled[index] ?? [0, 0])));
}

function switchTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
}

status.after(el("button.theme", { type: "button", title: "Light or dark", "aria-label": "Light or dark", onclick: switchTheme }, icon("theme")));
addEventListener("hashchange", () => {
  render();
  scrollTo(0, 0);
});
render();
showStatus();
if (league.live === "playing") follow(update, showStatus);
