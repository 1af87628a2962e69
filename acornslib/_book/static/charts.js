// Draws each chart to fit its column. Its ink is the page's text colour, so it follows the theme.
const INK = /#333333/g; // charts.INK
const PHONE_PX = 560;

function wrap(text, width, pxPerLetter) {
  const line = new RegExp(`\\S.{0,${Math.floor(width / pxPerLetter)}}(?=\\s|$)|\\S+`, "g");
  return [].concat(text).join(" ").match(line);
}

function arrange(spec, width) {
  spec.background = null;
  spec.title.text = wrap(spec.title.text, width, 8);
  spec.title.subtitle = wrap(spec.title.subtitle, width, 6.2);
  if (spec.layout && width < PHONE_PX) spec.layout.columns = 1;
  for (const legend of spec.legends ?? []) {
    const domain = spec.scales.find(({ name }) => name === (legend.fill ?? legend.stroke))?.domain;
    const longest = Array.isArray(domain) ? Math.max(...domain.map((name) => `${name}`.length)) : 0;
    legend.columns = Math.max(1, Math.floor((width - 50) / (6 * longest + 42)));
  }
}

function widen(spec, px) {
  const change = px / (spec.layout?.columns ?? 1);
  if (spec.width) spec.width = Math.max(110, spec.width + change);
  for (const signal of spec.signals ?? []) {
    if (/width$/i.test(signal.name) && signal.value) signal.value = Math.max(110, signal.value + change);
  }
}

async function draw(figure) {
  const width = figure.clientWidth;
  if (figure.dataset.width === `${width}`) return;
  figure.dataset.width = width;
  const spec = JSON.parse(figure.querySelector("script").textContent.replace(INK, "currentColor"));
  const target = figure.querySelector("div");
  const options = { mode: "vega", renderer: "svg", actions: false };
  arrange(spec, width);
  // Axes and labels take an unknown part of the width, so draw, measure, and draw again.
  const trial = await vegaEmbed(target, structuredClone(spec), options);
  widen(spec, width - target.querySelector("svg").getAttribute("width") - 1);
  trial.finalize();
  await vegaEmbed(target, spec, options);
  figure.dataset.drawn = "true";
}

let drawing = Promise.resolve();
const resized = new ResizeObserver((entries) => {
  for (const { target } of entries) drawing = drawing.then(() => draw(target)).catch(console.error);
});
document.querySelectorAll("figure.chart").forEach((figure) => resized.observe(figure));
