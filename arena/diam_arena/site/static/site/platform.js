// Sends a deep link's answer to the course platform: at once, or from its frame when the site's tab has one.

const back = document.querySelector("form[data-return]");
const opening = document.querySelector("form[data-opens]");

/**
 * @param {HTMLFormElement} form
 * @param {string} frame
 */
async function waitForAnswer(form, frame) {
  const until = Date.now() + 3_600_000;
  while (Date.now() < until) {
    await new Promise((resolve) => setTimeout(resolve, 1500));
    const { answer } = await fetch("/lti/answer", { headers: { "X-Frame": frame } })
      .then((response) => response.json())
      .catch(() => ({}));
    if (!answer) continue;
    if (answer.token && form.firstElementChild instanceof HTMLInputElement) {
      form.action = answer.address;
      form.firstElementChild.value = answer.token;
      form.submit();
    }
    return;
  }
}

if (back instanceof HTMLFormElement && opening instanceof HTMLFormElement) {
  opening.addEventListener("submit", () => {
    // A platform answers each login once, so the button would fail a second time.
    opening.hidden = true;
    document.querySelector("[data-opened]")?.removeAttribute("hidden");
    waitForAnswer(back, String(new FormData(opening).get("frame")));
  });
} else if (back instanceof HTMLFormElement) {
  back.submit();
}
