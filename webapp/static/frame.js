// Draws what the server sends for an address, and follows links and forms without a reload.
import { addPhotos } from "./add_photos.js";
import { datasets } from "./datasets.js";
import { element } from "./dom.js";
import { importPhotos } from "./import_photos.js";
import { locate } from "./locate.js";
import { models } from "./models.js";
import { newVisit } from "./new_visit.js";

const WIDGETS = { new_visit: newVisit, add_photos: addPhotos, import_photos: importPhotos, locate, datasets, models };
const here = () => location.pathname + location.search;

export function start(component, server) {
  const root = component.querySelector("#lc");
  let latestRequest = 0;
  let leaving = new AbortController();

  // Returns whether the page was shown. If not, the old page stays, with all that was typed.
  async function show(url, { action, fields, replace = false } = {}) {
    const request = ++latestRequest;
    root.ariaBusy = "true";
    const answer = await server.show({ url, action, fields }).catch(() => null);
    if (request !== latestRequest) return true;
    root.ariaBusy = null;
    if (!answer?.html) {
      toast(answer?.error ?? (await explainSilence()), "alert");
      return false;
    }
    if (answer.url !== here()) history[replace ? "replaceState" : "pushState"](null, "", answer.url);
    draw(answer);
    return true;
  }

  function draw({ html, title, message }) {
    leaving.abort();
    leaving = new AbortController();
    root.innerHTML = html;
    document.title = title;
    window.scrollTo(0, 0);
    root.querySelector(".content")?.focus({ preventScroll: true });
    for (const part of root.querySelectorAll("[data-widget]")) {
      WIDGETS[part.dataset.widget](part, { show, signal: leaving.signal });
    }
    if (message) toast(message, "status");
  }

  function toast(text, role) {
    root.querySelector(".toast")?.remove();
    const note = element("p", { className: `toast ${role}`, onclick: () => note.remove() }, text);
    note.setAttribute("role", role);
    root.append(note);
    if (role === "status") setTimeout(() => note.remove(), 5000);
  }

  const isDrawn = (path) => root.querySelector(".top").dataset.drawnPages.split(" ").includes(path);

  root.addEventListener("click", (event) => {
    const link = event.target.closest("a[href]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (link.origin !== location.origin || !isDrawn(link.pathname)) return;
    event.preventDefault();
    show(link.pathname + link.search);
  });

  root.addEventListener("submit", async (event) => {
    const form = event.target;
    if (event.defaultPrevented || form.method === "post") return;
    event.preventDefault();
    const entries = [...new FormData(form)];
    if (!form.dataset.action) {
      return show(`${form.getAttribute("action")}?${new URLSearchParams(entries.filter(([, value]) => value))}`);
    }
    if (form.inert) return;
    form.inert = true;
    await show(here(), { action: form.dataset.action, fields: Object.fromEntries(entries), replace: true });
    form.inert = false;
  });

  watchStockEvents((text) => toast(text, "alert"), () => root.querySelector(".toast")?.remove());
  window.addEventListener("popstate", () => show(here()));
  (async () => {
    while (!(await show(here()))) await new Promise((resume) => setTimeout(resume, 5000));
  })();
}

// Gradio shows nothing when an unqueued event fails.
function watchStockEvents(onFailure, onSuccess) {
  const plainFetch = window.fetch.bind(window);
  window.fetch = (address, options) => {
    const pending = plainFetch(address, options);
    if (String(address).includes("/gradio_api/run/")) pending.then(judge, () => judge(null));
    return pending;
  };

  async function judge(answer) {
    if (answer?.ok) return onSuccess();
    const refusal = answer?.status === 500 ? await answer.clone().json().catch(() => null) : null;
    onFailure(refusal?.error ?? (await explainSilence()));
  }
}

async function explainSilence() {
  const answer = await fetch("/session").catch(() => null);
  if (answer?.status === 401) {
    location.reload();
    return "Please sign in again.";
  }
  return answer?.ok ? "Something went wrong on the server. Try again." : "No connection. Try again.";
}
