// What an audience may know of some rounds, given the games that it has seen to their end.

import { sum } from "./words.js";

/** @import {Meeting, Round} from "./bracket.js" */
/** @typedef {{id: string, round: number, meeting: number, number: number}} Item A game, and its place in the rounds. */

/** @param {Round[]} rounds @returns {Item[]} */
export function playlistOf(rounds) {
  return rounds.flatMap(({ meetings }, round) =>
    meetings.flatMap(({ games = [] }, meeting) =>
      games.map(({ id }, index) => ({ id, round, meeting, number: index + 1 })),
    ),
  );
}

/**
 * The rounds with the points of the games in `seen` alone. A meeting has no winner until all its games are seen,
 * and an entrant is not named again until then, since where it stands next would tell.
 * @param {Round[]} rounds @param {Set<string>} seen @returns {Round[]}
 */
export function knownOf(rounds, seen) {
  /** @type {Set<string>} */
  const inDoubt = new Set();
  return rounds.map((round) => {
    const meetings = round.meetings.map((meeting) => knownMeeting(meeting, seen, inDoubt));
    for (const { sides, games = [] } of round.meetings) {
      if (games.some(({ id }) => !seen.has(id))) for (const side of sides) inDoubt.add(side?.name ?? "");
    }
    return { ...round, meetings };
  });
}

/** @param {Meeting} meeting @param {Set<string>} seen @param {Set<string>} inDoubt @returns {Meeting} */
function knownMeeting({ sides, games = [], winner, note, bye }, seen, inDoubt) {
  const watched = games.filter(({ id }) => seen.has(id));
  const known = sides.map((side, index) =>
    side && (watched.length || !inDoubt.has(side.name))
      ? {
          name: side.name,
          seed: side.seed,
          points: watched.length ? sum(watched.map(({ points }) => points[index])) : null,
        }
      : null,
  );
  return watched.length === games.length && known.some(Boolean)
    ? { sides: known, winner, note, bye }
    : { sides: known };
}
