// The crosstable as a heat map. A large league shows one block of places at a time.

const BLOCK = 20;
const blocks = { rows: 0, columns: 0 };

function heatCell(bot, opponent, record) {
  if (!record) return el(bot === opponent ? "td.self" : "td.unplayed");
  const share = shareOf(record);
  const label = `${bot.name} against ${opponent.name}: ${recordInWords(record)}`;
  const tint = `--tone: var(${share < 0.5 ? "--behind" : "--ahead"}); --heat: ${Math.abs(2 * share - 1).toFixed(2)}`;
  return el("td", {},
    el("a", { href: link("games", { of: bot.name, against: opponent.name }), title: label, "aria-label": label, style: tint },
      el("b", {}, percent(share).slice(0, -1), el("i", {}, "%")),
      el("small", {}, `${number(pointsIn(record))} / ${number(gamesIn(record))}`)));
}

function heatRow(bot, opponents) {
  const { byOpponent } = resultsOf(bot);
  return el("tr", {}, el("th", { scope: "row" }, botLink(bot.name)),
    opponents.map((opponent) => heatCell(bot, opponent, byOpponent.get(opponent.name))));
}

function crosstableCard(league) {
  const { bots } = league;
  const holder = el("div.scroll.crosstable");

  function draw() {
    const [rows, columns] = [blocks.rows, blocks.columns].map((first) => bots.slice(first, first + BLOCK));
    put(holder, el("table", { class: columns.length > 8 && "dense", style: `--columns: ${columns.length}` },
      el("thead", {}, el("tr", {}, el("td"), columns.map((bot) => el("th", { scope: "col" }, botLink(bot.name))))),
      el("tbody", {}, rows.map((bot) => heatRow(bot, columns)))));
  }

  function chooser(axis, label) {
    const firsts = [...Array(Math.ceil(bots.length / BLOCK)).keys()].map((block) => block * BLOCK);
    const options = firsts.map((first) => [first, `Places ${first + 1} to ${Math.min(first + BLOCK, bots.length)}`]);
    return select(axis, label, options, blocks[axis], (value) => {
      blocks[axis] = +value;
      draw();
    });
  }

  draw();
  return card("Crosstable",
    bots.length > BLOCK && el("div.filters", {}, chooser("rows", "Rows"), chooser("columns", "Columns")),
    holder,
    el("p.quiet", {}, "Each row's share of the points against each column. Choose a cell to see its games."));
}
