// The view of one bot: its results, what it used of its limits, and its faults.

function timesCard(league, bot) {
  const { times } = bot;
  const { limits } = league;
  const allowed = [
    limits.move_ms !== null && ["Limit", span(limits.move_ms)],
    limits.clock_ms !== null && ["Game clock", `${span(limits.clock_ms)} + ${span(limits.increment_ms)}`],
  ];
  if (!times) return card("Move times", tiles(allowed), el("p.empty", {}, "It has made no move."));

  // Bin n starts at 10 ** (n / perDecade) ms. The chart spans whole decades, and takes in the limit.
  const { perDecade } = league;
  const limit = limits.move_ms ?? limits.clock_ms;
  const low = Math.floor(times.first / perDecade);
  const high = Math.max(Math.ceil((times.first + times.bins.length) / perDecade), limit ? Math.floor(Math.log10(limit)) + 1 : low);
  const at = (decade) => (decade - low) / (high - low);
  const bars = Array.from({ length: (high - low) * perDecade }, (_, index) => {
    const bin = low * perDecade + index;
    const value = times.bins[bin - times.first] ?? 0;
    return { value, title: `${span(10 ** (bin / perDecade))} to ${span(10 ** ((bin + 1) / perDecade))}: ${count(value, "move")}` };
  });
  const ticks = Array.from({ length: high - low + 1 }, (_, index) => ({ at: at(low + index), label: span(10 ** (low + index)) }));
  return card("Move times",
    tiles([["Moves", number(sum(times.bins))], ["Mean", span(times.mean)], ["Slowest", span(times.slowest)], ...allowed]),
    histogram("Moves by their time", bars, ticks.filter((_, index) => ticks.length < 7 || index % 2 === 0),
      limit && { at: at(Math.log10(limit)), label: limits.move_ms === null ? "clock" : "limit" }),
    el("p.quiet", {}, "The scale is logarithmic. A move that ran out of time is among the faults, not here."));
}

function memoryCard({ limits }, { memory_mb: peak }) {
  const limit = limits.memory_bytes && limits.memory_bytes / 2 ** 20;
  const size = (mb) => `${number(mb < 10 ? +mb.toFixed(1) : Math.round(mb))} MB`;
  return card("Memory",
    tiles([["Peak seen", peak === null ? "not measured" : size(peak)], ["Limit", limit ? size(limit) : "none"]]),
    peak !== null && limit && meter(peak / limit, peak > 0.9 * limit ? "bad" : ""));
}

function faultEntry({ game, ply, seat, reason, detail, log }) {
  return el("div.fault", {},
    el("p", {}, el("span.badge.bad", {}, reasonName(reason)), ` in seat ${seat} at ply ${ply} of game `,
      el("a", { href: gameLink(game, ply) }, el("code", {}, game.slice(0, 8)))),
    detail && el("pre", {}, detail),
    log && el("details", { open: true }, el("summary.quiet", {}, "The end of its log"), el("pre", {}, log)));
}

function faultsCard(league, bot) {
  const counts = Object.entries(bot.fault_counts);
  if (!counts.length) return card("Faults", el("p.quiet", {}, "None."));
  const total = sum(counts.map(([, times]) => times));
  return card("Faults",
    tiles(counts.map(([reason, times]) => [reasonName(reason), el("a", { href: link("games", { of: bot.name, result: "losses", reason }) }, number(times))])),
    bot.faults.map(faultEntry),
    total > bot.faults.length && el("p.quiet", {}, `These are the first of each kind, ${bot.faults.length} of ${number(total)}.`),
    league.public && el("p.quiet", {}, "This is the public page, so it has no details or logs."));
}

function analysisCard({ analysis }) {
  if (!analysis) return null;
  const { games, moves, blunders, chances, missed_wins: missed, scope } = analysis;
  const outOf = (part, whole, noun) => [number(part), el("small.quiet", {}, ` in ${count(whole, noun)}`)];
  return card("Analysis",
    tiles([["Blunders", outOf(blunders, moves, "move")], ["Wins let go", outOf(missed, chances, "won position")]]),
    el("p.quiet", {}, `From ${count(games, "game")}. A blunder loses by force where another move holds. ${scope}`));
}

function botView(league, name) {
  const bot = league.byName.get(name);
  if (!bot) return heading("No such bot", `This league has no bot named “${name}”.`);
  const { bySeat, byOpponent } = resultsOf(bot);
  const seatLabel = (seat) => [`Seat ${seat} `, el("span.chips", {}, [...SEAT_COLOURS[league.players][seat]].map((colour) => chip(colour)))];
  const opponents = league.bots.filter((other) => byOpponent.has(other.name)).map((other) =>
    [el("a.name", { href: link("games", { of: name, against: other.name }) }, other.name), byOpponent.get(other.name)]);
  return [
    heading([el("bdi", {}, name), " ", bot.attached && attachedBadge()],
      [`${recordInWords(bot)}. `, bot.isolation.map((kind) => `${ISOLATION[kind] ?? ""} `), el("a", { href: link("games", { of: name }) }, "See its games")],
      tiles([
        ["Rank", `${bot.rank} of ${league.bots.length}`], ["Points", number(bot.points)],
        bot.games > 0 && ["Score", percent(shareOf(bot))],
        bot.elo !== null && ["Elo", signed(bot.elo)], bot.elo !== null && ["95% interval", intervalOf(bot)],
      ])),
    el("div.columns", {},
      el("div.column", {},
        card("Results by opponent", el("div.scroll.tall", {}, recordTable("Opponent", opponents))),
        card("Results by seat", el("div.scroll", {}, recordTable("Seat", bySeat.flatMap((record, seat) => [[seatLabel(seat), record]])))),
        analysisCard(bot)),
      el("div.column", {}, timesCard(league, bot), memoryCard(league, bot))),
    faultsCard(league, bot),
  ];
}
