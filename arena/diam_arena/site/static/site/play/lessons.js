// The lessons. Each legal move comes from the server with what is to be said of it.

import { el, patch, put } from "../../components/dom.js";
import { boardKey, fullRules } from "../../components/key.js";
import { button } from "../../components/parts.js";
import { frameAfter, frameOf } from "../../components/rules.js";
import { picker, pickerKeys } from "./picker.js";

/** @import {Offer} from "./picker.js" */
/** @typedef {Offer & {is_right: boolean, says: string, reply?: string}} Answer */
/** @typedef {{title: string, task: string, hint: string, board: string, offers: Answer[]}} Lesson */

const REPLY_MS = 700;

/** The address holds the lesson's number, so a reload or Back finds it. @param {HTMLElement} element @param {Lesson[]} all */
function lessons(element, all) {
  const board = picker(answer);
  const [status, notes, actions] = [el("div.saying"), el("div.notes", { role: "status" }), el("div.actions")];
  const number = () => (all[Number(location.hash.slice(1)) - 1] ? Number(location.hash.slice(1)) : 1);
  const lesson = () => all[number() - 1];
  let timer = 0;

  function begin(withHint = false) {
    const { title, task, hint, offers } = lesson();
    clearTimeout(timer);
    if (actions.contains(document.activeElement)) board.node.focus({ preventScroll: true });
    board.show(frameOf(lesson().board), "OR", offers);
    const steps = all.map((each, nth) =>
      el("a", { href: `#${nth + 1}`, title: each.title, "aria-current": nth + 1 === number() && "step" }, nth + 1),
    );
    patch(
      status,
      el("header", {}, el("h2", {}, title), el("nav", { "aria-label": "Lessons" }, steps)),
      el("p", {}, task),
    );
    patch(notes, withHint && el("p.note", {}, hint));
    put(actions, !withHint && button("Give me a hint", () => begin(true)));
    element.classList.remove("over");
  }

  /** @param {string} move */
  function answer(move) {
    const {
      is_right: isRight,
      says,
      reply,
    } = /** @type {Answer} */ (lesson().offers.find((each) => each.move === move));
    const frame = frameAfter(frameOf(lesson().board), move);
    board.show(frame, "OR");
    if (reply) timer = setTimeout(() => board.show(frameAfter(frame, reply), "OR"), REPLY_MS);
    patch(
      notes,
      el("p.note", { class: isRight ? "good" : "warn" }, el("b", {}, isRight ? "Yes. " : "Not yet. "), says),
    );
    const [label, href] =
      number() < all.length ? ["Next", `#${number() + 1}`] : ["Now play a bot", element.dataset.next];
    const onward = isRight
      ? el("a.button.primary", { href }, label)
      : button("Try again", () => begin(true), { class: "primary" });
    put(actions, onward);
    element.classList.add("over");
    onward.focus();
  }

  const side = el("div.side", {}, notes, actions, el("div.guide", {}, boardKey(), pickerKeys(), fullRules()));
  put(element, el("div.viewer", {}, el("div.play", {}, status, board.node, side)));
  addEventListener("hashchange", () => begin());
  begin();
}

const page = /** @type {HTMLElement} */ (document.getElementById("lessons"));
lessons(page, JSON.parse(page.dataset.props ?? ""));
