// Sends a file or pasted text to be read, with the options that settle what it leaves open.

import { call } from "./api.js";
import { $, markInvalid } from "./dom.js";

export const form = $("#reading form");
let file = null;
let types = new Map(); // gathers a column at each reading

export function choose(kind, chosen = file) {
  [file, types] = [chosen, new Map()];
  form.reset();
  form.elements.kind.value = kind;
  showOptionsOfKind();
}

/** Returns a stored dataset, or a sheet of points. */
export async function read(signal) {
  const { kind, type, types: column, missing, ...options } = Object.fromEntries(new FormData(form));
  if (column) types.set(column, type);
  if (types.size) options.types = JSON.stringify(Object.fromEntries(types));
  if (missing.trim()) options.missing = JSON.stringify(missing.trim().split(/\s+/));
  const body = new FormData();
  for (const [name, value] of Object.entries(options)) if (value) body.set(name, value);
  body.set("file", file);
  try {
    return await call(kind, { body, signal });
  } catch (error) {
    if (error.field === "types") types.delete(column);
    throw error;
  }
}

export const fileName = () => file.name;

/** Offers the options. After a refusal they are open, at the one that would settle it. */
export function offer(refusal) {
  Object.assign($("#reading"), { hidden: false, open: Boolean(refusal) });
  $("#as-points").hidden = false;
  markInvalid(form, refusal?.field?.split(".")[0])?.focus();
}

export function withdraw() {
  $("#reading").hidden = $("#as-points").hidden = true;
}

function showOptionsOfKind() {
  for (const label of form.querySelectorAll("[data-kind]")) {
    label.hidden = label.control.disabled = label.dataset.kind !== form.elements.kind.value;
  }
}

form.elements.kind.onchange = showOptionsOfKind;
