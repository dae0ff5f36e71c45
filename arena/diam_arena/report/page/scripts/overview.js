// The first view: who leads, the standings, the crosstable, and a game to watch.

const RESULT_PAUSE_MS = 4000;

function headline(league) {
  const leaders = league.bots.filter((bot) => bot.rank === 1);
  if (!league.games) return ["No games yet", league.live === "playing" ? "The first results will appear here." : ""];
  if (leaders.length > 1) {
    const who = leaders.length > 2 ? count(leaders.length, "bot") : leaders.map((bot) => bot.name).join(" and ");
    return [`${who} share first place`, `Each has ${count(leaders[0].points, "point")}.`];
  }
  const [first, second] = league.bots;
  const lead = first.points - second.points;
  const met = resultsOf(first).byOpponent.get(second.name);
  return [
    [el("bdi", {}, first.name), league.games < league.scheduled ? " leads" : " tops the table"],
    `${count(first.points, "point")} from ${count(first.games, "game")}, ` +
      `${lead > 0 ? `${number(lead)} ahead of ${second.name}` : `ahead of ${second.name} on a tie-break`}.` +
      (met ? ` Head to head: ${recordInWords(met)}.` : ""),
  ];
}

/** A won game between the best bots that have one. */
function topGame(league) {
  const cost = (game) => sum(game.seats.map((name) => league.byName.get(name).rank)) + (game.reason === "diam" ? 0 : 1e6);
  return [...league.replays.values()].reduce((best, game) => (best && cost(best) <= cost(game) ? best : game), null);
}

const newestGames = (league) => league.ids.slice(-4).map((_, back) => league.listed(league.ids.length - 1 - back));

/** Fill `node` with a game to watch. While the league plays, that is the newest, and then the newest again. */
function showFeature(node, currentLeague, previous) {
  const league = currentLeague();
  const playing = league.live === "playing";
  const newest = newestGames(league).map(({ id }) => league.replays.get(id)).filter(Boolean);
  const game = playing ? newest.find((each) => each.reason === "diam" && each.id !== previous) ?? newest[0] : topGame(league);
  if (!game) return;
  const next = () => viewer.node.isConnected && showFeature(node, currentLeague, game.id);
  const onEnd = () => playing && setTimeout(next, RESULT_PAUSE_MS);
  const viewer = createViewer(game, { brief: true, ply: playing ? game.opening : game.moves.length, onEnd });
  const header = el("header", {},
    el("h2", {}, playing ? "Just played" : "A game from the top"), el("a", { href: gameLink(game.id) }, "Open the replay"));
  put(node, el("section.card.feature", {}, header, viewer.node));
  if (playing) viewer.play();
}

function overviewHeading(league) {
  const forfeits = sum([...league.endings].map(([reason, games]) => (reason in FORFEITS ? games : 0)));
  const unfinished = league.games < league.scheduled;
  return [
    heading(...headline(league), tiles([
      ["Bots", number(league.bots.length)],
      ["Games", [number(league.games), unfinished && el("span.quiet", {}, ` / ${number(league.scheduled)}`)]],
      ["Players", league.players],
      ["Forfeits", number(forfeits)],
    ])),
    unfinished && meter(league.games / league.scheduled, "progress"),
    league.live && league.games > 0 &&
      el("nav.latest", { "aria-label": "Latest results" }, newestGames(league).map((game) => gameRow(league, game))),
  ];
}

/** Returns a function that draws the view. Its frame stays in place, so a live update never disturbs the game on show. */
function createOverview(currentLeague) {
  const [top, tables, feature, bottom] = [el("div.column"), el("div.column"), el("div.column"), el("div.column")];
  const node = el("div.column", {}, top, el("div.columns.overview", {}, tables, feature), bottom);
  return () => {
    const league = currentLeague();
    const wide = league.bots.length > 8;
    put(top, overviewHeading(league));
    put(tables, standingsCard(league), !wide && crosstableCard(league), partnershipsCard(league));
    put(bottom, wide && crosstableCard(league));
    if (!node.isConnected || !feature.firstChild) showFeature(feature, currentLeague);
    return node;
  };
}
