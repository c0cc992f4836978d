// The answer for one curve, asked again whenever a cost changes.

import { call, download, Problem } from "./api.js";
import { draw } from "./charts.js";
import { $, hideProblem, make, press, showProblem, showView, showWarnings, table } from "./dom.js";
import * as terms from "./terms.js";

const NO_COSTS = "Enter your three costs to see how many examples to buy.";
const TYPING_MS = 600; // "100,0" is wrong only if no more digits follow

let asked = null; // the request behind the answer in sight

/** `source` is `points` or `job_id`, with a `title` and the `owned` that stands if none is typed. */
export async function showAnswer(source, { priced = false, warnings = [] }, signal) {
  let changed = false;
  let busy = false;
  let complaint;

  async function ask() {
    const body = { ...source, ...terms.read() };
    // Costs that are half retyped must not swap the advice for a bare forecast, or the job's own.
    if (priced && !body.costs)
      throw new Problem("The advice needs this too.", terms.firstMissing());
    const briefing = await call("charts", { body, signal });
    priced ||= Boolean(body.costs);
    asked = body;
    terms.blame(null);
    hideProblem();
    setStale(false);
    showText({ ...briefing, warnings: [...warnings, ...briefing.warnings] });
    showView("answer");
    await showCharts(briefing.charts, () => signal.aborted || changed);
  }

  async function refresh() {
    changed = true;
    if (busy) return;
    busy = true;
    $("#answer").ariaBusy = "true";
    while (changed && !signal.aborted) {
      changed = false;
      clearTimeout(complaint);
      await ask().catch((error) => {
        const wait = $("#answer").hidden ? 0 : TYPING_MS;
        complaint = setTimeout(() => signal.aborted || refuse(error), wait);
      });
    }
    $("#answer").ariaBusy = "false";
    busy = false;
  }

  terms.form.addEventListener("input", refresh, { signal });
  await refresh();
}

function refuse(error) {
  setStale(true);
  if (terms.blame(error) && !$("#answer").hidden) return;
  if ($("#answer").hidden) showView(null);
  showProblem("There is no answer yet", error);
}

function setStale(stale) {
  $("#answer").classList.toggle("stale", stale);
  $("#answer").inert = stale;
}

function showText({ headline, lead, figures, details, warnings, learner, advice }) {
  $("#answer-name").textContent = learner ? `${asked.title} · ${learner}` : asked.title;
  $("#headline").textContent = headline;
  $("#lead").textContent = (advice ? lead : [...lead, NO_COSTS]).join(" ");
  $("#figures").replaceChildren(
    ...figures.map(({ label, value, note }) => {
      const figure = make("dd", { className: "value" }, value);
      return make("div", {}, make("dt", {}, label), figure, make("dd", {}, note));
    }),
  );
  $("#details").replaceChildren(...details.map((sentence) => make("li", {}, sentence)));
  showWarnings($("#answer-warnings"), "Before you rely on this", warnings);
}

const newCard = () => $("#chart-card").content.firstElementChild.cloneNode(true);

async function showCharts(charts, outdated) {
  const cards = charts.map((chart) => {
    const card = $(`[data-chart=${chart.name}]`) ?? newCard();
    card.dataset.chart = chart.name;
    $("h2", card).textContent = chart.title;
    $(".sentences", card).textContent = chart.sentences.join(" ");
    $("figcaption", card).textContent = chart.caption;
    $(".numbers", card).replaceChildren(chart.table ? table(chart.table) : "");
    return card;
  });
  $("#charts").replaceChildren(...cards);
  for (const [i, card] of cards.entries()) {
    await new Promise((resolve) => setTimeout(resolve)); // lets the text be painted, and keys be heard
    if (!outdated()) await draw($(".chart", card), charts[i].spec);
  }
}

$("#answer").onclick = ({ target }) => {
  const kind = target.dataset.save;
  if (!kind) return;
  const chart = target.closest("[data-chart]")?.dataset.chart;
  const [path, name] = {
    report: ["report", "nstar-report.html"],
    points: ["report/points", "nstar-points.csv"],
  }[kind] ?? [`charts/${chart}?format=${kind}`, `nstar-${chart}.${kind}`];
  press(target, "Nothing was downloaded", () => download(path, asked, name));
};
