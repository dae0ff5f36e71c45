// Numbers and results as text.

/** @typedef {{wins: number, draws: number, losses: number}} Score */

const NUMBER = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
const ROUGH = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** @param {number} value */
export const number = (value) => NUMBER.format(value);

/** @param {number} value @param {string} one */
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

/** @param {number} ms */
export const span = (ms) => (ms < 999.5 ? `${ROUGH.format(ms)}\u00a0ms` : `${ROUGH.format(ms / 1000)}\u00a0s`);

/** @param {number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** A whole number with a true minus sign. @param {number} value */
export const whole = (value) => String(Math.round(value) || 0).replace("-", "−");

/** @param {number} value */
export const signed = (value) => (Math.round(value) > 0 ? "+" : "") + whole(value);

/** Points as a scoreboard writes them, such as 2½. @param {number} points */
export const halves = (points) => (points % 1 ? `${Math.floor(points) || ""}½` : number(points));

/** Only all is 100%, and only none is 0%. @param {number} share */
export function percent(share) {
  return `${share > 0 && share < 1 ? clamp(Math.round(share * 100), 1, 99) : Math.round(share * 100)}%`;
}

/** @param {Score} score */
export const gamesIn = ({ wins, draws, losses }) => wins + draws + losses;

/** @param {Score} score */
export const pointsIn = ({ wins, draws }) => wins + draws / 2;

/** @param {Score} score */
export const shareOf = (score) => pointsIn(score) / (gamesIn(score) || 1);

/** @param {Score} score */
export const scoreInWords = ({ wins, draws, losses }) =>
  `${number(wins)} won, ${number(draws)} drawn, ${number(losses)} lost`;

/** @param {string} reason */
export const reasonName = (reason) => reason.replaceAll("_", " ");
