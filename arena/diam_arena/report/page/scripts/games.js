// The list of games with its filters, and the view of one game.

const PAGE = 50;
const OWN_RESULTS = [["wins", "Won"], ["draws", "Drawn"], ["losses", "Lost"]];
const FIRST_RESULTS = [["wins", "First side won"], ["draws", "Drawn"], ["losses", "First side lost"]];

const sideName = (seats, team) => sideOf(seats, team).join(" + ");
const scoreLine = (scores) => scores.map((score) => (score === 0.5 ? "½" : score)).join(" – ");

/** `result` is seen from the side of the bot `of`, or else from the first side. */
function matches({ seats, scores, reason }, filter) {
  if (filter.reason && reason !== filter.reason && !(filter.reason === "forfeit" && reason in FORFEITS)) return false;
  return [0, 1].some((team) =>
    (filter.of ? sideOf(seats, team).includes(filter.of) : team === 0) &&
    (!filter.against || (filter.of ? sideOf(seats, 1 - team) : seats).includes(filter.against)) &&
    (!filter.result || resultOf(scores[team]) === filter.result));
}

/** The matching rows of the list: those with a replay first, and the newest first while the league is live. */
function matchingRows(league, kinds) {
  const groups = [[], []];
  league.list.kinds.forEach((kind, row) => {
    if (kinds.has(league.kinds[kind])) groups[+!league.replays.has(league.ids[row])].push(row);
  });
  return groups.flatMap((rows) => (league.live ? rows.reverse() : rows));
}

function gameRow(league, { id, kind, plies }) {
  const replay = league.replays.get(id);
  const side = (team) => el("bdi.name", { class: kind.scores[team] === 1 && "winner" }, sideName(kind.seats, team));
  return el("a.game", { href: gameLink(id) },
    el("span.pairing", {}, side(0), el("span.score", {}, scoreLine(kind.scores)), side(1)),
    el("span.ending", {},
      el(kind.reason in FORFEITS ? "span.badge.bad" : "span.badge", {}, reasonName(kind.reason)),
      replay?.upset && el("span.badge.warn", { title: "Won by the side rated lower" }, "upset")),
    el("span.length.quiet", {}, count(plies, "ply", "plies")),
    el("code.quiet", {}, id.slice(0, 8)),
    el("span.watch", { title: replay ? "Watch the replay" : "The replay is not in this page" }, replay && icon("play")));
}

function capNote(league) {
  if (league.replays.size === league.games) return null;
  const listed = league.ids.length < league.games ? `lists ${number(league.ids.length)} of the ${number(league.games)} games and ` : "";
  return el("p.note", {},
    `To stay quick, this page ${listed}holds replays of ${number(league.replays.size)}${listed ? "" : ` of the ${number(league.games)} games`}: `,
    "forfeits and upsets first, then games between the strongest bots. The tables count every game. ",
    el("code", {}, "diam-arena replay"), " shows or exports any other.");
}

function gamesView(league, query) {
  const filter = Object.fromEntries(["of", "against", "result", "reason"].map((key) => [key, query.get(key) ?? ""]));
  const kinds = new Set(league.kinds.filter((kind) => matches(kind, filter)));
  const total = sum([...kinds].map((kind) => kind.games));
  const rows = matchingRows(league, kinds);
  const pages = Math.max(1, Math.ceil(rows.length / PAGE));
  const page = clamp(parseInt(query.get("page")) || 1, 1, pages);

  const names = league.bots.map((bot) => bot.name).sort().map((name) => [name, name]);
  const reasons = [...league.endings.keys()].sort().map((reason) => [reason, reasonName(reason)]);
  if (reasons.some(([reason]) => reason in FORFEITS)) reasons.push(["forfeit", "any forfeit"]);
  const chooser = (key, label, options) =>
    select(key, label, [["", "Any"], ...options], filter[key], (value) => location.replace(link("games", { ...filter, [key]: value })));
  const turn = (label, to) => (to < 1 || to > pages ? el("span") : el("a", { href: link("games", { ...filter, page: to }) }, label));

  return [
    heading(filter.of ? `${filter.of}${filter.against ? ` against ${filter.against}` : "'s games"}` : "Games",
      `${count(total, "game")}${total < league.games ? ` of ${number(league.games)}` : ""}. The side on the left moved first.`),
    el("section.card", {},
      el("div.filters", {}, chooser("of", "Bot", names), chooser("against", "Opponent", names),
        chooser("result", "Result", filter.of ? OWN_RESULTS : FIRST_RESULTS), chooser("reason", "Reason", reasons)),
      capNote(league),
      rows.length
        ? el("div.games", {}, rows.slice((page - 1) * PAGE, page * PAGE).map((row) => gameRow(league, league.listed(row))))
        : el("p.empty", {}, "No game matches these filters."),
      pages > 1 && el("nav.pager", { "aria-label": "Pages" },
        turn("← Previous", page - 1), el("span.quiet", {}, `Page ${number(page)} of ${number(pages)}`), turn("Next →", page + 1))),
  ];
}

function gameView(league, prefix) {
  const rows = prefix ? league.ids.flatMap((id, row) => (id.startsWith(prefix) ? [row] : [])) : [];
  const exporter = (id) => [
    el("p", {}, league.folder ? "This exports it as a page of its own:" : "Whoever has the league's results folder can export it:"),
    command(`diam-arena replay ${league.folder ?? "DIR"} ${id} --html game.html`),
  ];
  if (rows.length !== 1) {
    const unlisted = !rows.length && league.ids.length < league.games && /^[0-9a-f]+$/.test(prefix);
    return [
      heading("No such game here", `${rows.length ? "Several games" : "No game"} in this page ${rows.length ? "have" : "has"} an id that starts with “${prefix}”.`),
      unlisted && card("It may be one of the games left out", exporter(prefix)),
    ];
  }
  const { id, kind, plies } = league.listed(rows[0]);
  const side = (team) => sideOf(kind.seats, team).map((name, index) => [index > 0 && " + ", botLink(name)]);
  const replay = league.replays.get(id);
  return [
    heading([side(0), el("span.quiet", {}, " against "), side(1)],
      [`${scoreLine(kind.scores)} · ${reasonName(kind.reason)} · ${count(plies, "ply", "plies")} · game `, el("code", {}, id), " · ",
        el("a", { href: link("games", { of: kind.seats[0], against: kind.seats.at(-1) }) }, "their other games")]),
    replay ? el("section.card", {}, createLinkedViewer(replay).node) : card("This replay is not in the page", exporter(id)),
  ];
}
