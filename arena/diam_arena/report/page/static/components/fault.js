// Why a bot forfeited: the cause first, then the cure, then what it printed.

import { el } from "./dom.js";
import { printed } from "./parts.js";

/**
 * All but `seat` and `reason` is private to the bot's owner, and absent elsewhere.
 * @typedef {{seat: number, reason: string, headline?: string, cure?: string, log?: string}} Fault
 */

/** @param {Fault} fault */
export const cureOf = ({ cure }) => cure && el("p.cure", {}, el("b", {}, "What to do: "), cure);

/** A log that opens at its end, where the error is. @param {string} text */
export const logEnd = (text) => el("div.log", { tabindex: 0 }, el("pre", {}, text));

/** @param {Fault} fault */
export function faultNote(fault) {
  if (!fault.headline) return null;
  return el("div.fault", {}, printed(fault.headline, "headline"), cureOf(fault), fault.log && logEnd(fault.log));
}
