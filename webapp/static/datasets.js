// Sends a chosen zip, and follows an import that runs on the server.
import { onFilesPicked, say } from "./dom.js";
import { follow } from "./follow.js";
import { send } from "./send.js";

export function datasets(page, { show, signal }) {
  const redraw = () => signal.aborted || show("/datasets", { replace: true });
  const [form, working] = [".adding", ".working"].map((name) => page.querySelector(name));
  if (form) offerUpload(form, Number(page.dataset.mostBytes), redraw);
  if (working) follow("/datasets/progress", signal, (step) => showStep(working, step), redraw);
}

function showStep(card, { doing, done, total }) {
  if (doing) report(card, doing, done, total);
  return Boolean(doing);
}

function report(card, doing, done, total) {
  const bar = card.querySelector("progress");
  const amount = total ? `: ${done} of ${total}` : done ? `: ${done}` : "";
  card.querySelector("[role=status]").textContent = doing + amount;
  bar.hidden = false;
  total ? Object.assign(bar, { max: total, value: done }) : bar.removeAttribute("value");
}

function offerUpload(form, mostBytes, redraw) {
  const [problem, caption, submit] = [".error", ".origins span", ".primary"].map((name) => form.querySelector(name));
  const [address, invitation] = [form.elements.address, caption.textContent];
  let zip;

  function choose(file) {
    zip = file;
    caption.textContent = file?.name ?? invitation;
    if (file) address.value = "";
  }

  async function upload() {
    if (!zip) throw new Error("Choose a zip, or give its address.");
    if (zip.size > mostBytes) throw new Error(`The zip is larger than ${mostBytes / 1e9} GB. Add it in parts.`);
    const query = new URLSearchParams([...new FormData(form), ["file_name", zip.name]]);
    const megabytes = Math.ceil(zip.size / 1e6);
    const onProgress = (share) => report(form, "Sending MB", Math.floor(share * megabytes), megabytes);
    await send(`/datasets/upload?${query}`, zip, { onProgress });
    await redraw();
  }

  onFilesPicked(form, ([file]) => choose(file));
  address.addEventListener("input", () => choose(null));
  form.addEventListener("submit", async (event) => {
    // An address goes the way of every other form.
    if (address.value) return;
    event.preventDefault();
    submit.disabled = true;
    say(problem, "");
    await upload().catch((error) => say(problem, error.message));
    submit.disabled = false;
    form.querySelector("progress").hidden = true;
    form.querySelector("[role=status]").textContent = "";
  });
}
