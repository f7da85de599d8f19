// The Models page: follows a running retraining, and sends a model's file.
import { onFilesPicked, say } from "./dom.js";
import { formOf, send } from "./send.js";

const POLL_MS = 1000;

export function models(root, { show, signal }) {
  const redraw = () => signal.aborted || show("/models", { replace: true });
  if (root.querySelector("progress.job")) followJob(root, signal).then(redraw);

  for (const form of root.querySelectorAll("[data-action=remove]")) {
    form.addEventListener("submit", (event) => confirm("Delete this model for good?") || event.preventDefault());
  }

  const [bar, problem] = [root.querySelector("progress.upload"), root.querySelector(".error.upload")];
  const mostBytes = Number(root.querySelector("[data-most-bytes]").dataset.mostBytes);
  onFilesPicked(root, async ([file]) => {
    if (file.size > mostBytes) return say(problem, `${file.name} is larger than ${mostBytes / 1e6} MB.`);
    say(problem, "");
    bar.hidden = false;
    try {
      await send("/models/files", formOf({ file }), { onProgress: (share) => fill(bar, share) });
      redraw();
    } catch (error) {
      say(problem, error.message);
    }
    bar.hidden = true;
  });
}

async function followJob(root, signal) {
  while (!signal.aborted) {
    const job = await fetch("/models/retraining", { signal, cache: "no-store" })
      .then((answer) => answer.json())
      .catch(() => undefined);
    if (job?.running) {
      root.querySelector(".stage").textContent = job.total > 1 ? `${job.stage}: ${job.done} of ${job.total}` : job.stage;
      fill(root.querySelector("progress.job"), job.done / job.total);
    } else if (job !== undefined) return;
    await new Promise((resume) => setTimeout(resume, POLL_MS));
  }
}

// A bar that would stand still, empty or full, runs to and fro instead.
function fill(bar, share) {
  share > 0 && share < 1 ? (bar.value = share) : bar.removeAttribute("value");
}
