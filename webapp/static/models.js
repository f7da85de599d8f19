// The Models page: follows a running retraining, and sends a model's file.
import { onFilesPicked, say } from "./dom.js";
import { follow } from "./follow.js";
import { formOf, send } from "./send.js";

export function models(root, { show, signal }) {
  const redraw = () => signal.aborted || show("/models", { replace: true });
  if (root.querySelector("progress.job")) follow("/models/retraining", signal, (job) => showStep(root, job), redraw);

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

function showStep(root, job) {
  if (!job?.running) return false;
  root.querySelector(".stage").textContent = job.total > 1 ? `${job.stage}: ${job.done} of ${job.total}` : job.stage;
  fill(root.querySelector("progress.job"), job.done / job.total);
  return true;
}

// A bar that would stand still, empty or full, runs to and fro instead.
function fill(bar, share) {
  share > 0 && share < 1 ? (bar.value = share) : bar.removeAttribute("value");
}
