// The replay viewer: one game, as viewer.py describes it. It knows nothing of the page around it.
// The viewer's `ply` is the position's: the number of moves played so far.

const STEP_MS = 750;

/**
 * Returns the viewer's `node`, with `go(ply)`, `play()` and `press(keyEvent)`.
 * `onPly` hears of each step in the game, and `onEnd` of playing to its end. A `brief` viewer has no move list.
 */
function createViewer(game, { ply = 0, brief = false, onPly, onEnd } = {}) {
  const gameLine = { moves: game.moves, frames: framesOf(game.moves), first: 0 };
  let line = gameLine;
  let timer = null;

  const board = createBoard();
  const seats = el("div.seats");
  const caption = el("p.caption");
  const notes = el("div.notes");
  const counter = el("output.counter");
  const slider = el("input", { type: "range", "aria-label": "Plies played", oninput: () => jump(+slider.value) });
  const control = (name, label, onclick) => el("button", { type: "button", title: label, "aria-label": label, onclick }, icon(name));
  const toggle = control("play", "Play", () => (timer ? pause() : play()));
  toggle.classList.add("primary");
  const buttons = brief ? [] : moveButtons(game, (chosen) => go(chosen + 1));
  const list = el("div.moves", { role: "group", "aria-label": "Moves" }, buttons);
  const marks = game.marks.map((mark) => el("button.mark", { type: "button", onclick: () => go(mark.ply + 1) }, mark.text));

  const node = el("div.viewer", { tabindex: 0, role: "group", "aria-label": "Replay", class: brief && "brief", onkeydown: press },
    el("div.viewer-layout", {},
      seats,
      el("div.stage", {}, board.node,
        el("div.controls", {},
          control("first", "Start", () => jump(0)), control("back", "Back", () => jump(ply - 1)), toggle,
          control("forward", "Forward", () => jump(ply + 1)), control("last", "End", () => jump(Infinity)),
          el("div.scrubber", {}, slider, counter))),
      el("div.side", {},
        el("div.now", { "aria-live": brief ? "off" : "polite" }, caption, notes),
        list),
      !brief && el("div.below", {},
        el("div.marks", {}, marks, game.analysis && el("p.quiet", {}, game.analysis)),
        el("p.legend.quiet", {}, "Stacks grow outward from level 1, and facing cells share a lane.",
          el("span.keys", {}, ["←", "→", "Home", "End", "Space"].map((key) => [" ", el("kbd", {}, key)]))))));

  function markNote(mark) {
    return el("div.note.warn", {}, el("p", {}, mark.text),
      mark.lines.map((variation) => el("button", { type: "button", onclick: () => explore(mark, variation) }, variation.label)));
  }

  function gameNotes(frame) {
    const over = ply === game.moves.length;
    const result = over && el("div.note.result", {}, el("p", {}, resultInWords(game, frame.diam)),
      !brief && game.faults.map(({ detail }) => detail && el("pre", {}, detail)));
    if (brief) return result;
    const info = game.infos?.[ply - 1];
    return [
      info && el("pre.info", {}, info),
      game.marks.filter((mark) => mark.ply === ply - 1).map(markNote),
      result,
      debugOffer(game, over && endedOnTurn(game) ? ply : ply - 1),
    ];
  }

  function variationNote(frame) {
    return el("div.note.warn", {},
      el("p", {}, "The solver's line, not the game: ",
        line.moves.slice(line.first).map((move, step) => [el(line.first + step === ply - 1 ? "mark" : "span", {}, el("code", {}, move)), " "])),
      frame.diam && el("p", {}, `A diam: ${diamInWords(frame.diam)}.`),
      el("button", { type: "button", onclick: leave }, "Back to the game"));
  }

  function show(wanted) {
    ply = clamp(wanted, line.first, line.moves.length);
    const frame = line.frames[ply];
    const inGame = line === gameLine;
    const over = inGame ? ply === game.moves.length : Boolean(frame.diam);
    // A pressed button may be about to go, and the keys must keep working.
    if (notes.contains(document.activeElement)) node.focus({ preventScroll: true });
    board.show(frame);
    node.classList.toggle("exploring", !inGame);
    put(seats, seatCards(game, frame, over ? null : seatAt(game.seats.length, ply), over && inGame ? game.winner : null));
    put(caption, ply === 0
      ? el("span.quiet", {}, game.opening ? `The empty board. The first ${count(game.opening, "ply", "plies")} came from the opening book.` : "The empty board.")
      : moveCaption(game, line.moves[ply - 1], ply - 1, frame, inGame || ply === line.first ? moveNote(game, ply - 1) : "solver"));
    put(notes, inGame ? gameNotes(frame) : variationNote(frame));
    Object.assign(slider, { min: line.first, max: line.moves.length, value: ply });
    put(counter, `${ply} / ${line.moves.length}`);
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    if (!inGame) return;
    buttons[ply - 1]?.setAttribute("aria-current", "true");
    scrollList();
    onPly?.(ply);
  }

  function scrollList() {
    list.scrollTop = (buttons[ply - 1]?.offsetTop ?? 0) - list.clientHeight / 2;
  }

  function setTimer(value) {
    clearInterval(timer);
    timer = value;
    toggle.title = toggle.ariaLabel = timer ? "Pause" : "Play";
    put(toggle, icon(timer ? "pause" : "play"));
  }

  function pause() {
    setTimer(null);
  }

  function play() {
    if (ply === line.moves.length) show(0);
    setTimer(setInterval(() => {
      if (!node.isConnected) return pause();
      show(ply + 1);
      if (ply < line.moves.length) return;
      pause();
      onEnd?.();
    }, STEP_MS));
  }

  function jump(wanted) {
    pause();
    show(wanted);
  }

  function go(wanted) {
    line = gameLine;
    jump(wanted);
  }

  function explore(mark, variation) {
    const moves = [...game.moves.slice(0, mark.ply), ...variation.moves];
    line = { moves, frames: framesOf(moves), first: mark.ply };
    jump(mark.ply + 1);
  }

  function leave() {
    if (line !== gameLine) go(line.first + 1);
  }

  function press(event) {
    if (event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === " " && event.target.matches("button:not(.move)")) return;
    const action = {
      ArrowLeft: () => jump(ply - 1),
      ArrowRight: () => jump(ply + 1),
      Home: () => jump(0),
      End: () => jump(Infinity),
      Escape: leave,
      " ": () => (timer ? pause() : play()),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  show(ply);
  // The list has no height until it is on show, which inside a closed <details> may be much later.
  new ResizeObserver(scrollList).observe(list);
  return { node, go, play, press };
}

/** A viewer that is the page's subject: it takes the keys, and keeps its ply in the address. */
function createLinkedViewer(game) {
  const address = () => new URLSearchParams(location.hash.slice(1));
  const wanted = () => (/^\d+$/.test(address().get("ply")) ? +address().get("ply") : game.opening);
  let pending;
  const viewer = createViewer(game, { ply: wanted(), onPly });
  const listening = new AbortController();

  // Browsers refuse a flood of changes to the address, and a held key would make one.
  function onPly(ply) {
    clearTimeout(pending);
    const before = location.hash;
    pending = setTimeout(() => {
      if (location.hash === before) history.replaceState(null, "", `#${new URLSearchParams({ game: game.id, ply })}`);
    }, 150);
  }

  function whileShown(type, listener) {
    addEventListener(type, (event) => (viewer.node.isConnected ? listener(event) : listening.abort()), { signal: listening.signal });
  }
  whileShown("keydown", viewer.press);
  whileShown("hashchange", () => viewer.go(wanted()));
  return viewer;
}
