// Leads from a file, pasted points or an example to an answer.
// The address says what is in view, so reloading and Back work: #job=ID, #dataset=ID or #points.

import { showAnswer } from "./answer.js";
import { call } from "./api.js";
import * as dataset from "./dataset.js";
import { $, hideProblem, press, showProblem, showView, showWaiting } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import { jobPath, jobTitle, listJobs, watch } from "./jobs.js";
import * as reading from "./reading.js";
import * as terms from "./terms.js";

const SHEET = "nstar.points";
const PASTED = "Measured points";

let visit = new AbortController();

/** Drops whatever was in view or on its way, and returns the signal of what follows. */
function leave() {
  visit.abort();
  visit = new AbortController();
  hideProblem();
  reading.withdraw();
  showView(null);
  return visit.signal;
}

// What was typed is remembered for each address.
const memory = () => (location.hash.startsWith("#job=") ? localStorage : sessionStorage);
const remember = () =>
  memory().setItem(`nstar.terms${location.hash}`, JSON.stringify(terms.typed()));

function recall() {
  const kept = JSON.parse(memory().getItem(`nstar.terms${location.hash}`));
  if (kept) terms.restore(kept);
  return Boolean(kept);
}

function go(hash) {
  if (location.hash !== hash) history.pushState(null, "", hash);
  remember();
  return route();
}

async function route() {
  const signal = leave();
  const place = new URLSearchParams(location.hash.slice(1));
  const recalled = recall();
  const list = () => listJobs().catch((error) => showProblem("Earlier jobs are not listed", error));
  list();
  try {
    if (place.get("job")) {
      const job = await call(jobPath(place.get("job")), { signal });
      if (!recalled) terms.write(job.spec);
      await openJob(job, signal, list);
    } else if (place.get("dataset")) {
      const path = `datasets/${encodeURIComponent(place.get("dataset"))}`;
      dataset.showDataset(await call(path, { signal }));
    } else if (place.has("points") && sessionStorage.getItem(SHEET)) {
      const { warnings, curves, ...source } = JSON.parse(sessionStorage.getItem(SHEET));
      await showAnswer(source, { warnings }, signal);
    } else {
      showView("welcome");
    }
  } catch (error) {
    if (signal.aborted) return;
    showView("welcome");
    showProblem("That could not be opened", error);
  }
  return !signal.aborted;
}

async function openJob(job, signal, onEnd) {
  const ended = await watch(job, signal);
  if (ended !== job) onEnd();
  if (!ended.result) return;
  if (!terms.typed().owned) terms.setOwned(ended.result.pilot.rows);
  const source = { job_id: job.id, title: jobTitle(ended).slice(0, 300).toWellFormed() };
  await showAnswer(source, { priced: Boolean(job.spec.costs) }, signal);
}

async function readChosen() {
  const signal = leave();
  showWaiting(`Reading ${reading.fileName()}…`);
  let table;
  try {
    table = await reading.read(signal);
    // Whoever measured at a size had at least that many examples.
    const owned = table.points?.reduce((most, { n }) => Math.max(most, n), 0);
    if (owned)
      sessionStorage.setItem(SHEET, JSON.stringify({ ...table, owned, title: reading.fileName() }));
    // A count that was typed for the data in view before is not this data's.
    if (location.hash || !terms.typed().owned) terms.setOwned(owned);
  } catch (error) {
    if (signal.aborted) return;
    showView(null);
    showProblem(`${reading.fileName()} could not be read`, error);
    return reading.offer(error);
  }
  if (await go(table.points ? "#points" : `#dataset=${table.id}`)) reading.offer(null);
}

function useOwn(kind, file) {
  terms.dropMadeUp();
  reading.choose(kind, file);
  readChosen();
}

async function submit(job) {
  const { costs, budget, max_n } = terms.read();
  const { id } = await call("jobs", { body: costs ? { ...job, costs, budget, max_n } : job });
  go(`#job=${id}`);
}

function tryExample({ job, text, costs }) {
  terms.writeMadeUp(costs);
  if (job) return submit(job);
  $("#paste textarea").value = text;
  reading.choose("points", new File([text], "Example points"));
  return readChosen();
}

$("#file").onchange = ({ target }) => {
  if (target.files.length) useOwn("datasets", target.files[0]);
  target.value = ""; // so that the same file, once mended, can be chosen again
};
$("#paste").onsubmit = (event) => {
  event.preventDefault();
  useOwn("points", new File([event.target.elements.text.value], PASTED));
};
$("#as-points").onclick = () => useOwn("points");
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") useOwn("datasets", event.dataTransfer.files[0]);
  });
}
reading.form.onsubmit = (event) => {
  event.preventDefault();
  readChosen();
};
dataset.form.onsubmit = (event) => {
  event.preventDefault();
  press($("button", dataset.form), "The job was not started", () =>
    submit(dataset.chosenJob()).catch((error) => {
      terms.blame(error);
      throw error;
    }),
  );
};
for (const button of document.querySelectorAll("[data-example]")) {
  const example = EXAMPLES[button.dataset.example];
  button.onclick = () => press(button, "The example did not start", () => tryExample(example));
}
terms.form.addEventListener("input", remember);
addEventListener("popstate", route);
route();
