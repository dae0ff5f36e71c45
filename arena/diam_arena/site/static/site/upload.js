// The upload form: a file is sent as soon as it is chosen or dropped, and a dropped folder goes as a zip.

import { zipOf } from "./zip.js";

// What a build or a tool leaves in a folder. The server would ignore it, and it can be huge.
const LITTER = new Set([".git", ".venv", "venv", "node_modules", "__pycache__", "target", ".idea", ".gradle"]);
const MOST_FILES = 5000;

/** @param {FileSystemEntry} entry @returns {AsyncGenerator<[string, File]>} */
async function* filesIn(entry) {
  if (entry.isFile) {
    const file = await new Promise((got, failed) => /** @type {FileSystemFileEntry} */ (entry).file(got, failed));
    yield [entry.fullPath.slice(1), file];
    return;
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const some = await new Promise((got, failed) => reader.readEntries(got, failed));
    if (!some.length) return;
    for (const child of some) if (!(child.isDirectory && LITTER.has(child.name))) yield* filesIn(child);
  }
}

/** @param {HTMLFormElement} form */
export function uploader(form) {
  const input = /** @type {HTMLInputElement} */ (form.querySelector("input[type=file]"));
  const progress = /** @type {HTMLProgressElement} */ (form.querySelector("progress"));
  const problem = /** @type {HTMLElement} */ (form.querySelector("[role=alert]"));
  const { upload: mostBytes, tooLarge = "" } = form.dataset;

  /** @param {string} text */
  function refuse(text) {
    Object.assign(problem, { textContent: text, hidden: false });
    progress.hidden = true;
    input.value = "";
  }

  /** @param {File} file */
  function send(file) {
    if (file.size > Number(mostBytes)) return refuse(tooLarge);
    const body = new FormData(form);
    body.set("file", file);
    const request = new XMLHttpRequest();
    request.open("POST", form.action);
    request.setRequestHeader("Accept", "application/json");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => Object.assign(progress, { max: total, value: loaded });
    request.onloadend = () => {
      const unsure = "The server did not say that it has the upload. Look under Versions, and try again.";
      if (request.status !== 202)
        return refuse(request.response?.detail ?? (request.status === 413 ? tooLarge : unsure));
      progress.hidden = true;
      input.value = "";
      location.assign(request.response.page);
    };
    problem.hidden = true;
    progress.hidden = false;
    request.send(body);
  }

  /** @param {FileSystemEntry[]} entries */
  async function sendAsZip(entries) {
    /** @type {[string, File][]} */
    const files = [];
    let bytes = 0;
    for (const entry of entries) {
      for await (const found of filesIn(entry)) {
        bytes += found[1].size;
        if (files.push(found) > MOST_FILES || bytes > Number(mostBytes)) return refuse(tooLarge);
      }
    }
    if (!files.length) return refuse("That folder is empty. Drop the one that holds your bot.");
    send(new File(await zipOf(files), `${entries.length > 1 ? "bot" : entries[0].name}.zip`));
  }

  input.addEventListener("change", () => input.files?.length && send(input.files[0]));
  // The whole page takes the drop: a near miss would otherwise open the file in the browser.
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    form.classList.add("over");
  });
  addEventListener("dragleave", () => form.classList.remove("over"));
  addEventListener("drop", (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    form.classList.remove("over");
    if (!progress.hidden) return;
    const entries = [...event.dataTransfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
    if (entries.length > 1 || entries[0]?.isDirectory) {
      sendAsZip(entries).catch(() => refuse("The browser could not read that folder. Zip it, and drop the zip."));
    } else send(event.dataTransfer.files[0]);
  });
}
