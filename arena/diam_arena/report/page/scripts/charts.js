// Small charts and frames. They are HTML rather than SVG, so that their text keeps its size on any screen.

function card(title, ...children) {
  return el("section.card", {}, el("h2", {}, title), children);
}

/** Pairs of a label and a figure. */
function tiles(pairs) {
  return el("dl.tiles", {}, pairs.filter(Boolean).map(([label, value]) => el("div", {}, el("dt", {}, label), el("dd", {}, value))));
}

function heading(title, subtitle, figures) {
  return el("header.heading", {}, el("div", {}, el("h1", {}, title), subtitle && el("p", {}, subtitle)), figures);
}

const recordInWords = ({ wins, draws, losses }) => `${number(wins)} won, ${number(draws)} drawn, ${number(losses)} lost`;

function recordBar(record) {
  return el("div.record-bar", { role: "img", "aria-label": recordInWords(record), title: recordInWords(record) },
    ["wins", "draws", "losses"].map((part) => record[part] > 0 && el(`span.${part}`, { style: `flex-grow: ${record[part]}` })));
}

/** Rows of [label, record]. */
function recordTable(title, rows) {
  return el("table.records", {},
    el("thead", {}, el("tr", {}, el("th", {}, title), ["Won", "Drawn", "Lost", "Score"].map((name) => el("th.number", {}, name)), el("td"))),
    el("tbody", {}, rows.map(([label, record]) =>
      el("tr", {}, el("th", { scope: "row" }, label),
        [record.wins, record.draws, record.losses].map((value) => el("td.number", {}, number(value))),
        el("td.number", {}, percent(shareOf(record))), el("td.bar", {}, recordBar(record))))));
}

function meter(share, tone = "") {
  return el("div.meter", { class: tone }, el("span", { style: `width: ${100 * Math.min(share, 1)}%` }));
}

/** The least of 1, 2, 5, 10, 20... that cuts `range` into at most `parts`. */
function roundStep(range, parts) {
  const power = 10 ** Math.floor(Math.log10(Math.max(range / parts, 1)));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => range / step <= parts);
}

/** `bars` are {value, title}. `ticks` and `limit` are {at, label}, with `at` from 0 to 1. */
function histogram(label, bars, ticks, limit) {
  const tallest = Math.max(...bars.map((bar) => bar.value));
  const at = (mark) => ({ style: `left: ${100 * mark.at}%` });
  return el("div.histogram", { role: "img", "aria-label": label },
    el("div.bars", {},
      bars.map(({ value, title }) => el("div", { title }, value > 0 && el("span", { style: `height: ${(100 * value) / tallest}%` }))),
      limit && el("b.limit", at(limit), el("span", {}, limit.label))),
    el("div.ticks", {}, ticks.map((tick) => el("span", at(tick), tick.label))));
}

/** A labelled choice among [value, text] options. */
function select(id, label, options, chosen, choose) {
  return el("label", {}, el("span.quiet", {}, label),
    el("select", { id, onchange: (event) => choose(event.target.value) },
      options.map(([value, text]) => el("option", { value, selected: value === chosen }, text))));
}
