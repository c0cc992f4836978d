// Draws the service's Vega-Lite specifications at the width of their holders.

// `ast` interprets expressions, which the Content-Security-Policy would not let Vega compile.
const OPTIONS = { actions: false, renderer: "svg", ast: true };
const library = import("./vendor/index.js");
const drawn = new WeakMap();

const resizes = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const view = drawn.get(target)?.view;
    if (target.clientWidth) view?.width(target.clientWidth).runAsync();
  }
});

/** Keeps the old chart in sight until the new one is ready. Returns Vega's view. */
export async function draw(holder, spec) {
  const { embed } = await library;
  const canvas = document.createElement("div");
  const chart = await embed(canvas, { ...spec, width: holder.clientWidth || spec.width }, OPTIONS);
  Object.assign(canvas, { role: "img", ariaLabel: spec.description });
  drawn.get(holder)?.finalize();
  drawn.set(holder, chart);
  holder.replaceChildren(canvas);
  resizes.observe(holder);
  return chart.view;
}
