// The small things that every component and view is made of.

import { el, put, svg } from "./dom.js";

/** @import {Attributes, Child, Children} from "./dom.js" */
/** @typedef {{text: string, tone?: "good" | "warn" | "bad" | "", title?: string}} Badge */

const ICONS = {
  first: "M6 5h2v14H6zM19 5v14L9 12z",
  back: "M15.5 4.5 8 12l7.5 7.5 1.6-1.6L11.2 12l5.9-5.9z",
  play: "M8 5v14l11-7z",
  pause: "M7 5h4v14H7zM13 5h4v14h-4z",
  forward: "M8.5 4.5 16 12l-7.5 7.5-1.6-1.6 5.9-5.9-5.9-5.9z",
  last: "M16 5h2v14h-2zM5 5v14l10-7z",
  theme: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zm0 2v14a7 7 0 0 1 0-14z",
};

/** @param {keyof typeof ICONS} which */
export function icon(which) {
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[which] }));
}

/** @param {Child} label @param {(event: MouseEvent) => unknown} onclick @param {Attributes} [attributes] */
export function button(label, onclick, attributes) {
  return el("button", { type: "button", onclick, ...attributes }, label);
}

/** @param {keyof typeof ICONS} which @param {string} label @param {(event: MouseEvent) => unknown} onclick */
export function iconButton(which, label, onclick, kind = "") {
  return button(icon(which), onclick, { title: label, "aria-label": label, class: kind });
}

/** Text that may wrap inside a long name, at its joints. @param {string} text */
export function wrappable(text) {
  return text.split(/(?<=[_/@.])/).map((part, index) => [index > 0 && el("wbr"), part]);
}

/**
 * An entrant's name. It wraps and is never cut short, since names in a class often differ only at the end.
 * @param {string} text @param {string | null} [href]
 */
export function nameOf(text, href) {
  return href ? el("a.name", { href }, el("bdi", {}, wrappable(text))) : el("bdi.name", {}, wrappable(text));
}

/** @param {Badge} badge */
export const badgeOf = ({ text, tone, title }) => el("span.badge", { class: tone, title }, text);

/** Text as a bot printed it. The keyboard can scroll it. @param {string} text */
export const printed = (text, kind = "printed") => el("pre", { class: kind, tabindex: 0 }, text);

/** A box that scrolls, by the keyboard too. @param {string} kind @param {string} label @param {Children} children */
export function scroller(kind, label, ...children) {
  return el("div", { class: `scroll ${kind}`, tabindex: 0, role: "group", "aria-label": label }, children);
}

/** A command for the user's terminal, with a button that copies it. @param {string} text */
export function command(text) {
  /** @param {MouseEvent} event */
  async function copy(event) {
    const pressed = /** @type {HTMLElement} */ (event.currentTarget);
    getSelection()?.selectAllChildren(/** @type {Element} */ (pressed.previousElementSibling));
    const copied = await navigator.clipboard?.writeText(text).then(
      () => true,
      () => false,
    );
    put(pressed, copied ? "Copied" : "Selected");
  }
  const words = text.split(" ").map((word, index) => [index > 0 && " ", el("span", {}, word)]);
  return el("div.command", {}, el("code", {}, words), button("Copy", copy));
}

/**
 * A labelled choice among [value, text] options.
 * @param {string} name @param {string} label @param {string[][]} options @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function select(name, label, options, chosen, choose) {
  const onchange = (/** @type {{target: HTMLSelectElement}} */ event) => choose(event.target.value);
  return el(
    "label",
    {},
    el("span.quiet", {}, label),
    el(
      "select",
      { name, onchange },
      options.map(([value, text]) => el("option", { value, selected: value === chosen, "data-key": value }, text)),
    ),
  );
}

/** @param {string} title @param {Children} children */
export function card(title, ...children) {
  return el("section.card", { "data-key": title }, el("h2", {}, title), children);
}

/** Pairs of a label and a figure. @param {([string, Child] | false | null)[]} pairs */
export function tiles(pairs) {
  return el(
    "dl.tiles",
    {},
    pairs.map((pair) => pair && el("div", {}, el("dt", {}, pair[0]), el("dd", {}, pair[1]))),
  );
}

/** @param {Child} title @param {Child} [subtitle] @param {Child} [figures] */
export function heading(title, subtitle, figures) {
  return el("header.heading", {}, el("div", {}, el("h1", {}, title), subtitle && el("p", {}, subtitle)), figures);
}
