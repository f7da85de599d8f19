// Sends photos one by one, so that a retry goes on where the link dropped, then has them recorded.
import { element, onFilesPicked, say } from "./dom.js";
import { formOf, send, SendError } from "./send.js";
import { shrink } from "./shrink.js";

const PHOTO_NAME = /\.(jpe?g|jfif|png|webp|hei[cf]|tiff?)$/i;
const STAGES = { reading: "Reading", diagnosing: "Diagnosing" };
const pathOf = (file) => file.webkitRelativePath.split("/").slice(1).join("/") || file.name;
// A folder holds other things too. A file picked by hand is always tried.
const isWanted = (file) => !file.webkitRelativePath || (PHOTO_NAME.test(file.name) && !/(^|\/)\./.test(pathOf(file)));

export function importPhotos(page) {
  const [form, problem, status, bar, skipped, imported] = [
    "form", ".error", "[role=status]", "progress", ".skipped", ".imported",
  ].map((name) => page.querySelector(name));
  const skip = (text) => skipped.append(element("li", {}, text));
  let files = [];
  let keys = new Map();

  function progress(doing, done, total) {
    status.textContent = `${doing} ${done} of ${total} photos`;
    Object.assign(bar, { hidden: false, value: done, max: total });
  }

  async function sendPhotos() {
    for (const [index, file] of files.entries()) {
      if (keys.has(file)) continue;
      progress("Sending", index + 1, files.length);
      try {
        keys.set(file, (await send("/imports/photos", formOf({}, [await shrink(file)]))).key);
      } catch (error) {
        if (error.canRetry) throw error;
        skip(error.message.includes(file.name) ? error.message : `${file.name}: ${error.message}`);
      }
    }
  }

  async function record(fields) {
    const photos = JSON.stringify([...keys].map(([file, key]) => [pathOf(file), key]));
    const counts = { visits: 0, added: 0, known: 0 };
    let last = {};
    function onLine(step) {
      last = step;
      if (!step.stage) return;
      progress(STAGES[step.stage], step.done, step.total);
      if (step.problem) skip(step.problem);
      // The server rendered and escaped this row.
      if (step.row) imported.insertAdjacentHTML("beforeend", step.row);
      counts.visits += Boolean(step.row);
      counts.added += step.new_photos;
      counts.known += step.known_photos;
    }
    await send("/imports", formOf({ ...fields, photos }), { onLine });
    if (!last.finished) throw new SendError(last.error ?? "No connection.", !last.error);
    return `Done. Visits: ${counts.visits}. New photos: ${counts.added}. Already recorded: ${counts.known}.`;
  }

  async function run() {
    const most = Number(page.dataset.mostPhotos);
    if (!files.length || files.length > most) throw new Error(`Choose 1 to ${most} photos first.`);
    const fields = { ...Object.fromEntries(new FormData(form)), sheet: form.elements.sheet.files[0] };
    skipped.replaceChildren();
    (await send("/imports/check", formOf(fields))).remarks.forEach(skip);
    await sendPhotos();
    status.textContent = await record(fields);
    [files, keys] = [[], new Map()];
  }

  onFilesPicked(form, (picked) => {
    [files, keys] = [picked.filter(isWanted), new Map()];
    status.textContent = `Photos chosen: ${files.length}`;
    imported.replaceChildren();
  });

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    // The pickers too: another choice would take the place of the photos on their way.
    const controls = form.querySelectorAll(".primary, .pickers input");
    for (const control of controls) control.disabled = true;
    say(problem, "");
    await run().catch((error) => say(problem, error.message + (error.canRetry ? " Tap Import to go on." : "")));
    for (const control of controls) control.disabled = false;
    bar.hidden = true;
  });
}
