// Starts a viewer in each element that viewer.embed() wrote.

for (const holder of document.querySelectorAll("[data-replay]")) {
  const game = JSON.parse(holder.dataset.replay);
  const viewer = "linked" in holder.dataset
    ? createLinkedViewer(game)
    : createViewer(game, { ply: game.marks.length ? game.marks[0].ply + 1 : game.moves.length });
  put(holder, viewer.node);
}
