// Builds and shows parts of the page. A string always becomes text, never markup.

export const $ = (selector, within = document) => within.querySelector(selector);

export const count = (number) => number.toLocaleString("en", { maximumSignificantDigits: 15 });

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function table({ title, columns, rows, chosen }) {
  const head = make("tr", {}, ...columns.map((name) => make("th", { scope: "col" }, name)));
  const body = rows.map((row, i) =>
    make("tr", { className: i === chosen ? "chosen" : "" }, ...row.map((c) => make("td", {}, c))),
  );
  const parts = [make("caption", {}, title), make("thead", {}, head), make("tbody", {}, ...body)];
  return make("div", { className: "scrolls" }, make("table", {}, ...parts));
}

export function showWarnings(holder, title, warnings) {
  const list = make("ul", {}, ...warnings.map(({ message }) => make("li", {}, message)));
  const box = make("section", { className: "warnings" }, make("h2", {}, title), list);
  holder.replaceChildren(...(warnings.length ? [box] : []));
}

/** Shows one of the main views, or none. Focus follows, unless the user is busy typing costs. */
export function showView(id) {
  const arriving = id && $(`#${id}`).hidden;
  for (const view of document.querySelectorAll("[data-view]")) view.hidden = view.id !== id;
  if (arriving && id !== "welcome" && !$("#terms").contains(document.activeElement)) {
    $(`#${id} .headline`)?.focus();
  }
}

export function showWaiting(message) {
  $("#waiting h2").textContent = message;
  showView("waiting");
}

export function showProblem(title, error) {
  if (error.name === "AbortError") return;
  $("#problem h2").textContent = title;
  $("#problem p").textContent = error.message;
  $("#problem").hidden = false;
  $("#problem").scrollIntoView({ block: "nearest" });
}

export function hideProblem() {
  $("#problem").hidden = true;
}

/** Marks the control that a problem names, if any, and clears the form's earlier mark. */
export function markInvalid(form, name) {
  for (const control of form.elements) control.removeAttribute("aria-invalid");
  const control = form.elements.namedItem(name ?? "");
  control?.setAttribute("aria-invalid", "true");
  const fold = control?.closest("details");
  if (fold) fold.open = true;
  return control;
}

/** Runs a button's action once at a time, and shows its failure. */
export async function press(button, failure, action) {
  if (button.ariaBusy === "true") return;
  button.ariaBusy = "true";
  hideProblem();
  try {
    await action();
  } catch (error) {
    showProblem(failure, error);
  } finally {
    button.ariaBusy = "false";
  }
}
