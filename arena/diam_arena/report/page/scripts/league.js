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
  const bots = data.bots.map((bot) => ({ ...bot, attached: bot.isolation.includes("attached"), bySeat: [], byOpponent: new Map() }));
  const kinds = data.kinds.map(([seated, reason, first, second, games]) => {
    const seats = seated.map((index) => data.names[index]);
    return { seats, sides: [sideOf(seats, 0), sideOf(seats, 1)], reason, scores: [first, second], games };
  });
  const league = {
    ...data, bots, kinds,
    byName: new Map(bots.map((bot) => [bot.name, bot])),
    games: sum(kinds.map((kind) => kind.games)),
    groups: Math.max(...bots.map((bot) => bot.group)),
    endings: new Map(),
    firstPlayer: newRecord(),
    ids: data.list.ids ? data.list.ids.split(" ") : [],
    replays: new Map(data.replays.map((game) => [game.id, game])),
    /** The listed game in row `row`. */
    listed: (row) => ({ id: league.ids[row], kind: kinds[data.list.kinds[row]], plies: data.list.plies[row] }),
  };
  for (const kind of kinds) countKind(league, kind);
  return league;
}

function countKind(league, { seats, sides, reason, scores, games }) {
  league.endings.set(reason, (league.endings.get(reason) ?? 0) + games);
  if (scores[0] + scores[1] > 0) league.firstPlayer[resultOf(scores[0])] += games;
  seats.forEach((name, seat) => {
    const record = (league.byName.get(name).bySeat[seat] ??= newRecord());
    record[resultOf(scores[SEAT_TEAMS[seats.length][seat]])] += games;
  });
  for (const team of [0, 1]) {
    for (const name of sides[team]) {
      const { byOpponent } = league.byName.get(name);
      for (const opponent of sides[1 - team]) {
        if (!byOpponent.has(opponent)) byOpponent.set(opponent, newRecord());
        byOpponent.get(opponent)[resultOf(scores[team])] += games;
      }
    }
  }
}
