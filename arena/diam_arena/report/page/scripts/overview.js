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
  const close = first.group !== null && first.group === second.group && first.elo_low < second.elo_high && second.elo_low < first.elo_high;
  return [
    [el("bdi", {}, first.name), league.games < league.scheduled ? " leads" : " tops the table"],
    `${count(first.points, "point")} from ${count(first.games, "game")}, ` +
      `${lead > 0 ? `${number(lead)} ahead of ${second.name}` : `ahead of ${second.name} on a tie-break`}.` +
      (close ? " Their rating intervals overlap." : ""),
  ];
}

/** A won game between the best bots that have one. */
function topGame(league) {
  const cost = (game) => sum(game.seats.map((name) => league.byName.get(name).rank)) + (game.reason === "diam" ? 0 : 1e6);
  return [...league.replays.values()].reduce((best, game) => (best && cost(best) <= cost(game) ? best : game), null);
}

const newestGames = (league) => league.ids.slice(-5).map((_, back) => league.listed(league.ids.length - 1 - back));

/** A card that outlives the updates of a live page, where it plays the newest game, and then the newest again. */
function createFeature(currentLeague) {
  const node = el("section.card.feature");
  let shown = null;

  function next() {
    const league = currentLeague();
    const playing = league.live === "playing";
    const newest = newestGames(league).map(({ id }) => league.replays.get(id)).filter(Boolean);
    shown = playing ? newest.find((game) => game.reason === "diam" && game.id !== shown?.id) ?? newest[0] : topGame(league);
    if (!shown) return;
    const onEnd = () => playing && setTimeout(() => viewer.node.isConnected && next(), RESULT_PAUSE_MS);
    const viewer = createViewer(shown, { brief: true, ply: playing ? shown.opening : shown.moves.length, onEnd });
    put(node, el("header", {}, el("h2", {}, playing ? "Just played" : "A game from the top"), el("a", { href: gameLink(shown.id) }, "Open the replay")), viewer.node);
    if (playing) viewer.play();
  }

  return () => {
    if (!shown || !node.isConnected) next();
    return shown && node;
  };
}

function overviewView(league, feature) {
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
    el("div.columns.overview", {},
      el("div.column", {}, standingsCard(league), league.bots.length <= 8 && crosstableCard(league), partnershipsCard(league)),
      el("div.column", {}, feature(),
        league.live && league.games > 0 && card("Latest results", el("div.games", {}, newestGames(league).map((game) => gameRow(league, game)))))),
    league.bots.length > 8 && crosstableCard(league),
  ];
}
