// The league's data, as content.py wrote it, made ready for the views.

const newRecord = () => ({ wins: 0, draws: 0, losses: 0 });
const gamesIn = ({ wins, draws, losses }) => wins + draws + losses;
const pointsIn = ({ wins, draws }) => wins + draws / 2;
const shareOf = (record) => (gamesIn(record) ? pointsIn(record) / gamesIn(record) : null);
const resultOf = (score) => (score === 1 ? "wins" : score === 0 ? "losses" : "draws");

/** The address of a view, such as link("games", { of: "alice" }). Empty values are left out. */
function link(view, values = {}) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value != null && value !== ""));
  return `#${[view, query.toString()].filter(Boolean).join("&")}`;
}

const botLink = (name) => el("a.name", { href: link("", { bot: name }), title: name }, el("bdi", {}, name));
const gameLink = (id, ply) => link("", { game: id, ply });

/** A kind is all the games with the same bots in the same seats, and the same ending. */
function readLeague(data) {
  const bots = data.bots.map((bot) => ({ ...bot, attached: bot.isolation.includes("attached"), kinds: [] }));
  const byName = new Map(bots.map((bot) => [bot.name, bot]));
  const endings = new Map();
  const firstPlayer = newRecord();
  const kinds = data.kinds.map((row) => {
    const kind = { seats: row[0].map((bot) => data.names[bot]), reason: row[1], scores: [row[2], row[3]], games: row[4] };
    endings.set(kind.reason, (endings.get(kind.reason) ?? 0) + kind.games);
    if (kind.scores[0] + kind.scores[1] > 0) firstPlayer[resultOf(kind.scores[0])] += kind.games;
    kind.seats.forEach((name, seat) => kind.seats.indexOf(name) === seat && byName.get(name).kinds.push(kind));
    return kind;
  });
  const ids = data.list.ids ? data.list.ids.split(" ") : [];
  return {
    ...data, bots, byName, kinds, endings, firstPlayer, ids,
    games: sum([...endings.values()]),
    groups: Math.max(...bots.map((bot) => bot.group)),
    replays: new Map(data.replays.map((game) => [game.id, game])),
    /** The game in row `row` of the list. */
    listed: (row) => ({ id: ids[row], kind: kinds[data.list.kinds[row]], plies: data.list.plies[row] }),
  };
}

/** A bot's records by seat and by opponent. They are counted on demand, so that a large league opens quickly. */
function resultsOf(bot) {
  const bySeat = [];
  const byOpponent = new Map();
  for (const { seats, scores, games } of bot.kinds) {
    const team = SEAT_TEAMS[seats.length][seats.indexOf(bot.name)];
    const result = resultOf(scores[team]);
    seats.forEach((name, seat) => {
      if (name === bot.name) (bySeat[seat] ??= newRecord())[result] += games;
    });
    for (const opponent of sideOf(seats, 1 - team)) {
      if (!byOpponent.has(opponent)) byOpponent.set(opponent, newRecord());
      byOpponent.get(opponent)[result] += games;
    }
  }
  return { bySeat, byOpponent };
}
