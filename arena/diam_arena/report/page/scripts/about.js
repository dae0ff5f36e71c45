// The view of the league as a whole: how its games went, and the settings they were played under.

function endingsCard(league) {
  const endings = [...league.endings].sort((a, b) => b[1] - a[1]);
  return card("How games ended", el("table.records", {}, el("tbody", {}, endings.map(([reason, games]) =>
    el("tr", {},
      el("th", { scope: "row" }, el("a", { href: link("games", { reason }) }, reasonName(reason))),
      el("td.number", {}, number(games)),
      el("td.number.quiet", {}, games < league.games / 100 ? "<1%" : percent(games / league.games)),
      el("td.bar", {}, meter(games / league.games, reason in FORFEITS ? "bad" : "")))))));
}

/** `league.lengths` counts the games of each length, from 0 plies to the longest. */
function medianLength({ lengths, games }) {
  let seen = 0;
  return lengths.findIndex((here) => (seen += here) >= games / 2);
}

function lengthsCard(league) {
  const { lengths } = league;
  // An even width, or the bars would alternate with the side that moves last.
  const width = 2 * roundStep(lengths.length / 2, 50);
  const bars = Array.from({ length: Math.ceil(lengths.length / width) }, (_, bar) => {
    const value = sum(lengths.slice(bar * width, (bar + 1) * width));
    return { value, title: `${bar * width} to ${(bar + 1) * width - 1} plies: ${count(value, "game")}` };
  });
  const range = bars.length * width;
  const step = roundStep(range, 8);
  const ticks = Array.from({ length: Math.floor(range / step) + 1 }, (_, tick) => ({ at: (tick * step) / range, label: tick * step }));
  return card("Game lengths",
    tiles([["Shortest", number(lengths.findIndex(Boolean))], ["Median", number(medianLength(league))], ["Longest", number(lengths.length - 1)]]),
    histogram("Games by their length", bars, ticks),
    el("p.quiet", {}, "In plies, with the opening."));
}

function firstPlayerCard({ firstPlayer }) {
  if (!gamesIn(firstPlayer)) return null;
  return card("The first player's share",
    tiles([["Of the points", percent(shareOf(firstPlayer))], ["Won", number(firstPlayer.wins)],
      ["Drawn", number(firstPlayer.draws)], ["Lost", number(firstPlayer.losses)]]),
    recordBar(firstPlayer));
}

function aboutView(league) {
  const settings = card("Settings", el("table.settings", {}, el("tbody", {}, league.settings.map(([name, value]) =>
    el("tr", {}, el("th", { scope: "row" }, name), el("td", {}, value))))));
  return [
    heading("The league", `${count(league.bots.length, "bot")} and ${count(league.games, "game")} of ${league.players}-player Diam.`),
    el("div.columns", {},
      league.games > 0 && el("div.column", {}, endingsCard(league), lengthsCard(league)),
      el("div.column", {}, firstPlayerCard(league), settings)),
  ];
}
