// Names the marks nearest to the pointer or a finger. Vega's own tooltips need an exact hit by a mouse.
{
  const REACH_PX = 30;
  const MOST_NAMED = 9;
  const tip = Object.assign(document.createElement("div"), { className: "chart-tooltip", hidden: true });
  tip.setAttribute("role", "tooltip");
  document.body.append(tip);

  const outside = (value, low, high) => Math.max(low - value, value - high, 0);

  function distance(item, kind, { x, y }) {
    if (kind === "symbol") return Math.hypot(item.x - x, item.y - y);
    if (kind === "area") return Math.hypot(item.x - x, outside(y, item.y, item.y + item.height));
    const { x1, x2, y1, y2 } = item.bounds;
    return Math.hypot(outside(x, x1, x2), outside(y, y1, y2));
  }

  function nearest(figure, event) {
    const found = [...figure.querySelectorAll("svg g.role-mark:has(> *)")].flatMap((group) => {
      const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(group.getScreenCTM().inverse());
      const { items, marktype } = group.firstElementChild.__data__.mark;
      return items.filter((item) => item.tooltip).map((item) => [distance(item, marktype, point), item.tooltip]);
    });
    const least = found.reduce((least, [px]) => Math.min(least, px), REACH_PX);
    return found.filter(([px]) => px <= least + 0.01).map(([, tooltip]) => tooltip);
  }

  // Marks on top of each other share a text: the first field that tells them apart, and all that they have in common.
  function describe(tooltips) {
    const fields = Object.keys(tooltips[0] ?? {}).map((name) => [name, [...new Set(tooltips.flatMap((each) => each[name] ?? []))]]);
    const telling = fields.find(([, values]) => values.length > 1);
    const list = (values) =>
      values.slice(0, MOST_NAMED).join(", ") + (values.length > MOST_NAMED ? ` and ${values.length - MOST_NAMED} more` : "");
    return fields
      .filter((field) => field === telling || field[1].length === 1)
      .map(([name, values]) => `${name}: ${list(values)}`)
      .join("\n");
  }

  function show(event) {
    const figure = event.target.closest?.("figure.chart svg")?.closest("figure");
    tip.textContent = describe(figure ? nearest(figure, event) : []);
    tip.hidden = !tip.textContent;
    const room = document.documentElement.clientWidth - 4;
    tip.style.left = "0";
    tip.style.left = `${Math.max(0, Math.min(event.pageX + 14, room - tip.offsetWidth))}px`;
    tip.style.top = `${event.pageY + 14}px`;
  }

  for (const kind of ["pointermove", "pointerdown"]) document.addEventListener(kind, show);
}
