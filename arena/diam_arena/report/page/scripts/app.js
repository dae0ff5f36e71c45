// Shows the view that the address names: #games, #league, #bot=NAME, #game=ID&ply=N, or else the overview.

const main = document.querySelector("main");
const status = document.querySelector(".status");
const root = document.documentElement;
let league = readLeague(JSON.parse(document.getElementById("league-data").textContent));
const overview = createOverview(() => league);
let postponed;
const query = () => new URLSearchParams(location.hash.slice(1));

function currentView(wanted) {
  if (wanted.has("game")) return ["#games", gameView(league, wanted.get("game"))];
  if (wanted.has("games")) return ["#games", gamesView(league, wanted)];
  if (wanted.has("bot")) return ["#", botView(league, wanted.get("bot"))];
  if (wanted.has("league")) return ["#league", aboutView(league)];
  return ["#", overview()];
}

function render() {
  const focused = document.activeElement;
  const [tab, view] = currentView(query());
  if (view !== main.firstChild) put(main, view);
  for (const item of document.querySelectorAll(".tabs a")) item.ariaCurrent = item.getAttribute("href") === tab ? "page" : null;
  (focused.isConnected ? focused : document.getElementById(focused.id) ?? main).focus({ preventScroll: true });
}

function showStatus(connected = true) {
  const unfinished = league.games < league.scheduled;
  const [text, tone] = league.live === "playing" ? (connected ? ["Live", "good live"] : ["Not connected", "warn"])
    : unfinished ? ["Unfinished", "warn"] : [league.live ? "Finished" : "", ""];
  if (text !== status.textContent) put(status, text && el("span.badge", { class: tone }, text));
}

function update(data) {
  league = readLeague(data);
  showStatus();
  refresh();
}

function refresh() {
  clearTimeout(postponed);
  if (query().has("game")) return;
  // Redrawing would swallow a click that has begun, and close a list of choices.
  if (main.querySelector(`:active, select${CSS.supports("selector(:open)") ? ":open" : ":focus"}`)) {
    postponed = setTimeout(refresh, 300);
    return;
  }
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
