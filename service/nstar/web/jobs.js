// A job while it runs, and the list of earlier ones.

import { call, follow } from "./api.js";
import { draw } from "./charts.js";
import { $, count, make, press, showProblem, showView } from "./dom.js";

const PAGE = 8;
const STATES = {
  queued: "Waiting for a worker…",
  running: "Measuring the learning curve…",
  failed: "The job failed.",
  canceled: "The job was canceled.",
};

export const jobPath = (id) => `jobs/${encodeURIComponent(id)}`;
export const jobTitle = (job) => `${job.dataset_name ?? "Dataset"}, predicting ${job.spec.label}`;
const isOver = (job) => job.status !== "queued" && job.status !== "running";

/** Shows the curve filling in, and returns the job when it is over. */
export async function watch(job, signal) {
  if (job.status === "succeeded") return job;
  $("#running-chart").replaceChildren();
  $("#cancel").onclick = ({ target }) =>
    press(target, "The job was not canceled", () =>
      call(`${jobPath(job.id)}/cancel`, { method: "POST" }),
    );
  showProgress(job);
  if (isOver(job)) return job;
  const { spec } = await call(`${jobPath(job.id)}/chart`, { signal });
  let view = null;
  for await (const latest of follow(job.id, signal)) {
    signal.throwIfAborted();
    if (latest.status !== "succeeded") showProgress(latest);
    if (isOver(latest)) return latest;
    const rows = (latest.partial ?? []).flatMap(({ learner, points }) =>
      points.map(({ n, value }) => ({ learner, n, value })),
    );
    if (!rows.length) continue;
    if (view) await view.data("points", rows).resize().runAsync();
    else view = await draw($("#running-chart"), { ...spec, datasets: { points: rows } });
  }
}

function showProgress(job) {
  const { done, total } = job.progress;
  $("#running-name").textContent = jobTitle(job);
  if ($("#running-state").textContent !== STATES[job.status]) {
    $("#running-state").textContent = STATES[job.status];
  }
  $("#running-count").textContent = total ? `${count(done)} of ${count(total)} models trained` : "";
  if (done) $("#running progress").value = done / total;
  else $("#running progress").removeAttribute("value");
  $("#running .meter").hidden = isOver(job);
  $("#running figure").hidden = isOver(job) && !$("#running-chart").firstChild;
  $("#running-back").hidden = !isOver(job) || !job.dataset_id;
  $("#running-back a").href = `#dataset=${job.dataset_id}`;
  showView("running");
  if (job.error) showProblem("The curve could not be measured", new Error(job.error.detail));
}

export async function listJobs(cursor = null) {
  const page = await call(`jobs?limit=${PAGE}${cursor === null ? "" : `&cursor=${cursor}`}`);
  const items = page.items.map((job) => {
    const when = new Date(job.created_at).toLocaleString([], {
      dateStyle: "medium",
      timeStyle: "short",
    });
    const note = make("span", {}, `${when} · ${job.status}`);
    return make("li", {}, make("a", { href: `#job=${job.id}` }, jobTitle(job), note));
  });
  $("#history ul")[cursor === null ? "replaceChildren" : "append"](...items);
  for (const link of document.querySelectorAll("#history a")) {
    link.ariaCurrent = String(link.hash === location.hash);
  }
  $("#history").hidden = !$("#history li");
  const older = $("#history button");
  older.hidden = page.next_cursor === null;
  older.onclick = () => press(older, "No older jobs were listed", () => listJobs(page.next_cursor));
}
