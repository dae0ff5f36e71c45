// For each position on stdin, prints its winner and where each legal move leads.

import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const { Position } = await import(pathToFileURL(process.argv[2]));

for await (const line of createInterface({ input: process.stdin })) {
  const position = Position.parse(line);
  const results = position.legalMoves().map((move) => {
    const after = position.play(move);
    return `${move}=${String(after).split(" ")[0]}:${after.winner ?? "-"}`;
  });
  console.log([position.winner ?? "-", ...results].join(" "));
}
