// Keeps a live page up to date. A page from disk never runs this, and its policy would forbid the request.

const POLL_MS = 1000;

/** Calls `update` with each new state of the league until it ends, and `connected` with whether it answers. */
async function follow(update, connected) {
  let version = "";
  for (;;) {
    try {
      const response = await fetch("league.json", { cache: "no-store", headers: { "If-None-Match": version } });
      if (response.status === 200) {
        const data = await response.json();
        version = response.headers.get("ETag");
        update(data);
        if (data.live !== "playing") return;
      }
      connected(response.ok || response.status === 304);
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      connected(false);
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}
