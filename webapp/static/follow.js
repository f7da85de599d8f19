// Follows a job that runs on the server, and has the page drawn again once it has ended.
const POLL_MS = 700;

// `showStep` gets each answer, and returns whether the job is still running.
export async function follow(url, signal, showStep, redraw) {
  while (!signal.aborted) {
    // No answer: the link may come back, and the job has gone on meanwhile.
    const step = await fetch(url, { signal, cache: "no-store" })
      .then((answer) => answer.json())
      .catch(() => undefined);
    if (step !== undefined && !showStep(step) && (await redraw())) return;
    await new Promise((resume) => setTimeout(resume, POLL_MS));
  }
}
