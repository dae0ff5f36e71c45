// The sortable standings. The rating chart is their last column, so each interval lies beside its bot.

const signed = (value) => String(Math.round(value) || 0).replace("-", "−");
const intervalOf = (bot) => `${signed(bot.elo_low)} to ${signed(bot.elo_high)}`;

// `rising` columns sort upward on the first click. A narrow table drops the `extra` columns, then `detail`.
const COLUMNS = [
  { key: "rank", label: "#", title: "Rank", rising: true, kind: "number.rank" },
  { key: "name", label: "Bot", rising: true, kind: "who", show: nameCell },
  { key: "points", label: "Points", kind: "number.points" },
  { key: "games", label: "Games", kind: "number.detail" },
  { key: "wins", label: "W", title: "Wins", kind: "number.detail" },
  { key: "draws", label: "D", title: "Draws", kind: "number.detail" },
  { key: "losses", label: "L", title: "Losses", kind: "number.detail" },
  { key: "forfeits", label: "Forfeits", kind: "number.detail", show: (bot) => el(bot.forfeits ? "span.badge.bad" : "span.quiet", {}, number(bot.forfeits)) },
  { key: "sonneborn_berger", label: "SB", title: "Sonneborn-Berger, the second tie-break", kind: "number.extra.quiet" },
  { key: "elo", label: "Elo", kind: "number", show: eloCell },
];
const sorting = { column: COLUMNS[0], rising: true };

function nameCell(bot) {
  return [
    botLink(bot.name), " ", bot.attached && attachedBadge(),
    el("small.quiet", {}, `${bot.wins}–${bot.draws}–${bot.losses}`, bot.forfeits > 0 && [" ", el("span", {}, count(bot.forfeits, "forfeit"))]),
  ];
}

function eloCell(bot, league) {
  if (bot.elo === null) return "–";
  return [league.groups > 1 && [el("span.badge", { title: "Ratings compare only within a group" }, `group ${bot.group}`), " "], signed(bot.elo)];
}

function ratingScale(bots) {
  const rated = bots.filter((bot) => bot.elo !== null);
  if (!rated.length) return { ticks: [] };
  const low = Math.min(...rated.map((bot) => bot.elo_low)) - 10;
  const high = Math.max(...rated.map((bot) => bot.elo_high)) + 10;
  const step = roundStep(high - low, 6);
  const ticks = [];
  for (let tick = Math.ceil(low / step) * step; tick <= high; tick += step) ticks.push(tick);
  return { ticks, at: (elo) => (100 * (elo - low)) / (high - low) };
}

function ratingPlot(bot, { ticks, at }) {
  const grid = ticks.map((tick) => el("i", { style: `left: ${at(tick)}%` }));
  if (bot.elo === null) return el("div.plot", {}, grid);
  const label = `${signed(bot.elo)}, with a 95% interval of ${intervalOf(bot)}`;
  return el("div.plot", { role: "img", title: label, "aria-label": label }, grid,
    el("span.interval", { style: `left: ${at(bot.elo_low)}%; right: ${100 - at(bot.elo_high)}%` }),
    el("span.estimate", { style: `left: ${at(bot.elo)}%` }));
}

function sortedBots(bots) {
  const { column: { key }, rising } = sorting;
  return bots.toSorted((a, b) => {
    if (a[key] === null || b[key] === null) return (a[key] === null) - (b[key] === null);
    const order = key === "name" ? a.name.localeCompare(b.name, "en", { numeric: true }) : a[key] - b[key];
    return rising ? order : -order;
  });
}

function standingsTable(league) {
  const scale = ratingScale(league.bots);
  const body = el("tbody");
  const headers = COLUMNS.map((column) =>
    el(`th.${column.kind}`, { scope: "col" },
      el("button", { type: "button", id: `sort-${column.key}`, title: column.title, onclick: () => sortBy(column) }, column.label)));

  function sortBy(column) {
    Object.assign(sorting, { column, rising: column === sorting.column ? !sorting.rising : Boolean(column.rising) });
    draw();
  }

  function draw() {
    headers.forEach((header, index) => {
      header.ariaSort = COLUMNS[index] !== sorting.column ? null : sorting.rising ? "ascending" : "descending";
    });
    put(body, sortedBots(league.bots).map((bot) =>
      el("tr", { class: bot.rank === 1 && bot.points > 0 && "leader" },
        COLUMNS.map(({ key, kind, show }) => el(`td.${kind}`, {}, show ? show(bot, league) : el("span", {}, number(bot[key])))),
        el("td.chart", {}, ratingPlot(bot, scale)))));
  }

  draw();
  const axis = el("div.plot", {}, scale.ticks.map((tick) => el("span", { style: `left: ${scale.at(tick)}%` }, signed(tick))));
  return el("div.scroll.standings", { class: league.bots.length > 40 && "tall" },
    el("table", {}, el("thead", {}, el("tr", {}, headers, el("th.chart", { scope: "col", "aria-label": "Rating chart" }, axis))), body));
}

function standingsCard(league) {
  return card("Standings", standingsTable(league),
    el("p.quiet", {}, "A win is 1 point and a draw ½. The chart marks each Elo rating within its 95% interval."),
    league.bots.some((bot) => bot.attached) && el("p.quiet", {}, attachedBadge(), ` ${ISOLATION.attached}`),
    league.warnings.map((warning) => el("p.note.warn", {}, warning)));
}

function partnershipsCard(league) {
  if (!league.partnerships.length) return null;
  return card("Partnerships", el("div.scroll.tall", {}, recordTable("Side", league.partnerships.map((side) =>
    [side.names.map((name, index) => [index > 0 && " + ", botLink(name)]), side]))));
}
