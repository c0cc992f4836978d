// What was understood of a dataset, and the choices that make a job of it.

import { $, count, make, showView, showWarnings, table } from "./dom.js";

const MOST_LISTED = 200;
const MOST_CLASSES = 100;
const KINDS = { numeric: "numbers", nominal: "categories", datetime: "dates", text: "free text", vector: "vectors" };
const LABEL_NAMES = /^(class|label|target|outcome|y)$/i;

export const form = $("#dataset");
let shown = null;

export function showDataset(dataset) {
  shown = dataset;
  const { columns, rows, preview } = dataset;
  $("#dataset-name").textContent = dataset.name;
  $("#dataset-size").textContent = `${count(rows)} rows and ${count(columns.length)} columns`;
  for (const [role, none] of [
    ["label", "choose one"],
    ["group", "no column"],
    ["time", "no column"],
  ]) {
    const options = columns.map(({ name }) => new Option(name, name));
    form.elements[role].replaceChildren(new Option(none, ""), ...options);
  }
  form.elements.label.value = likelyLabel(columns)?.name ?? "";
  // With none ticked the job picks its own, which for text and vectors are far better.
  const isPlain = columns.every(({ type }) => type !== "text" && type !== "vector");
  for (const box of form.elements.learner) box.checked = isPlain && box.defaultChecked;
  const listed = columns.slice(0, MOST_LISTED);
  const part = listed.length < columns.length ? `the first ${MOST_LISTED}` : "the";
  $("#columns").replaceChildren(
    table({
      title: `What was understood of ${part} columns`,
      columns: ["Column", "Holds", "Different", "Missing", "First values", "Leave out"],
      rows: listed.map(({ name, type, distinct, missing }, i) => [
        name,
        KINDS[type] ?? type,
        count(distinct),
        count(missing),
        preview
          .slice(0, 3)
          .map((row) => String(row[i] ?? "–").slice(0, 40))
          .join(" · "),
        make("input", {
          type: "checkbox",
          name: "exclude",
          value: name,
          ariaLabel: `Leave out ${name}`,
        }),
      ]),
    }),
  );
  showWarnings($("#dataset-warnings"), "Check how the file was read", dataset.warnings);
  showView("dataset");
}

function likelyLabel(columns) {
  const possible = columns.filter(({ distinct }) => distinct >= 2 && distinct <= MOST_CLASSES);
  return possible.find(({ name }) => LABEL_NAMES.test(name)) ?? possible.at(-1);
}

export function chosenJob() {
  const chosen = new FormData(form);
  return {
    dataset: { id: shown.id },
    label: chosen.get("label"),
    group: chosen.get("group") || null,
    time: chosen.get("time") || null,
    exclude: chosen.getAll("exclude"),
    metric: chosen.get("metric") || null,
    learners: chosen.getAll("learner").map((name) => ({ name })),
  };
}
