// The form of costs, limits and target.

import { Problem } from "./api.js";
import { $, count, markInvalid } from "./dom.js";

const REQUIRED = ["per_example", "per_error", "score_set_size"];
const COSTS = [...REQUIRED, "per_point", "setup", "min_order", "batch_size", "per_node"];
const USUAL = { setup: 0, min_order: 1, batch_size: 1, per_node: 0 };
// Commas may only group thousands, so that 0,5 is refused and never read as 5.
const NUMBER = /^([1-9]\d{0,2}(,\d{3})+|\d+|(?=\.\d))(\.\d*)?(e[+-]?\d+)?$/i;

export const form = $("#terms");
let madeUp = [];

form.onsubmit = (event) => event.preventDefault();
form.oninput = ({ target }) => {
  markMadeUp(madeUp.filter((name) => name !== target.name));
  if (target.ariaInvalid) blame(null);
};

function parse(text, name) {
  const bare = text.replace(/\p{Sc}|\s/gu, "");
  const value = Number(bare.replaceAll(",", ""));
  if (NUMBER.test(bare) && Number.isFinite(value)) return value;
  throw new Problem(`“${text}” is not a number here. Write it like 0.5 or 12,000.`, name);
}

function numbers(names) {
  const given = names.map((name) => form.elements[name]).filter(({ value }) => value.trim());
  return Object.fromEntries(
    given.map(({ name, value, dataset }) => {
      if (!("percent" in dataset)) return [name, parse(value, name)];
      const percent = parse(value.replace("%", ""), name);
      if (percent >= 100) throw new Problem("Give a percentage below 100.", name);
      return [name, percent / 100];
    }),
  );
}

function tiers() {
  const lines = form.elements.tiers.value.split("\n").filter((line) => line.trim());
  return lines.map((line) => {
    const cells = line.trim().split(/[\s:;]+/);
    if (cells.length !== 2) throw new Problem("Give a quantity and a price on each line.", "tiers");
    return { from_quantity: parse(cells[0], "tiers"), per_example: parse(cells[1], "tiers") };
  });
}

/** The form as fields of a request. `costs` is there once all three are given. */
export function read() {
  const terms = numbers(["owned", "max_n", "target_err", "target_value", "confidence", "budget"]);
  const costs = {
    ...numbers(COSTS),
    tiers: tiers(),
    tier_pricing: form.elements.tier_pricing.value,
  };
  if (!("target_err" in terms || "target_value" in terms)) delete terms.confidence;
  if (firstMissing()) delete terms.budget;
  return firstMissing() ? terms : { ...terms, costs };
}

export function firstMissing() {
  const required = form.elements.per_point.value.trim() ? ["per_example"] : REQUIRED;
  return required.find((name) => !form.elements[name].value.trim());
}

/** Replaces the form with the costs and limits of a request. */
export function write({ costs, budget, max_n }) {
  const { tiers = [], tier_pricing = "graduated", ...amounts } = costs ?? {};
  const given = Object.entries({ ...amounts, budget, max_n }).filter(
    ([name, value]) => value != null && value !== USUAL[name],
  );
  restore({
    ...Object.fromEntries(given.map(([name, value]) => [name, count(value)])),
    tiers: tiers
      .map((tier) => `${count(tier.from_quantity)}  ${count(tier.per_example)}`)
      .join("\n"),
    tier_pricing,
  });
}

/** An example's costs are marked until they are edited, so they never pass for the user's own. */
export function writeMadeUp(costs) {
  write({ costs });
  markMadeUp(Object.keys(costs));
}

export function dropMadeUp() {
  for (const name of madeUp) form.elements[name].value = "";
  markMadeUp([]);
}

function markMadeUp(names) {
  madeUp = names;
  $("#made-up").hidden = !names.length;
}

/** The form as it was typed, for `restore`. */
export const typed = () => ({ ...Object.fromEntries(new FormData(form)), madeUp });

export function restore({ madeUp: names = [], ...texts }) {
  form.reset();
  markMadeUp(names);
  for (const [name, text] of Object.entries(texts)) {
    const control = form.elements[name];
    if (!control) continue;
    control.value = text;
    if (text && name !== "tier_pricing") control.closest("details")?.setAttribute("open", "");
  }
  blame(null);
}

export function setOwned(owned) {
  form.elements.owned.value = owned ? count(owned) : "";
}

/** Shows a problem beside the field that it names. False if it names none of this form's. */
export function blame(problem) {
  const name = problem?.field?.replace(/^costs\./, "").split(".")[0];
  const control = markInvalid(form, name);
  const note = $("#terms-problem");
  note.textContent = control ? problem.message : "";
  control?.closest("label").after(note);
  return Boolean(control);
}
