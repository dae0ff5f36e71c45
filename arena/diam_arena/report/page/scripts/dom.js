// Builds elements and words. Children are appended as nodes or as text, never parsed as HTML:
// that is what keeps a bot's text from becoming part of the page.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  return put(node, children);
}

/** Replace the children of `node`. Lists are flattened; null, false and "" are left out. */
function put(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false && child !== ""));
  return node;
}

/** An element from a tag with classes, such as "td.number". */
function el(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = fill(document.createElement(tag), attributes, children);
  node.classList.add(...classes);
  return node;
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const ICONS = {
  first: "M6 5h2v14H6zM19 5v14L9 12z",
  back: "M15.5 4.5 8 12l7.5 7.5 1.6-1.6L11.2 12l5.9-5.9z",
  play: "M8 5v14l11-7z",
  pause: "M7 5h4v14H7zM13 5h4v14h-4z",
  forward: "M8.5 4.5 16 12l-7.5 7.5-1.6-1.6 5.9-5.9-5.9-5.9z",
  last: "M16 5h2v14h-2zM5 5v14l10-7z",
  theme: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zm0 2v14a7 7 0 0 1 0-14z",
};

function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
}

/** A command for the user's terminal, with a button that copies it. */
function command(text) {
  const code = el("code", {}, text.split(" ").map((word, index) => [index > 0 && " ", el("span", {}, word)]));
  async function copy({ currentTarget: button }) {
    getSelection().selectAllChildren(code);
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    put(button, copied ? "Copied" : "Selected");
  }
  return el("div.command", {}, code, el("button", { type: "button", onclick: copy }, "Copy"));
}

const NUMBER = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
const ROUGH = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const number = (value) => NUMBER.format(value);
const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
const span = (ms) => (ms < 999.5 ? `${ROUGH.format(ms)}\u00a0ms` : `${ROUGH.format(ms / 1000)}\u00a0s`);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Only all is 100%, and only none is 0%. */
function percent(share) {
  return `${share > 0 && share < 1 ? clamp(Math.round(share * 100), 1, 99) : Math.round(share * 100)}%`;
}
