// Lists what a reader would find wrong with the page as it is now shown.
() => {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  const shown = (element) => element.checkVisibility({ opacityProperty: true }) && box(element).width > 0;
  const column = box(document.querySelector("article"));
  const faults = [];

  if (document.documentElement.scrollWidth > innerWidth) faults.push("wide page");

  for (const cell of all("article table :is(td, th)").filter(shown)) {
    if (box(cell).right > column.right + 1) faults.push(`cut table: ${cell.textContent}`);
  }

  function findBroken(kind, selector, pattern) {
    for (const element of all(selector).filter(shown)) {
      const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
      while (texts.nextNode()) {
        for (const match of texts.currentNode.data.matchAll(pattern)) {
          const range = new Range();
          range.setStart(texts.currentNode, match.index);
          range.setEnd(texts.currentNode, match.index + match[0].length);
          if (range.getClientRects().length > 1) faults.push(`broken ${kind}: ${match[0]}`);
        }
      }
    }
  }
  findBroken("word", "article pre, article th", /\w+/g);
  findBroken("flag", "article .highlight-bash pre", /\S+/g);
  findBroken("interval", "article td", /\(\S+\d to \S+\d\)/g);

  for (const cell of all("article table.stacked td").filter(shown)) {
    if (!cell.textContent.trim()) faults.push(`label with no value: ${cell.dataset.label}`);
  }

  // Luminance and contrast as WCAG 2 defines them.
  function luminance(colour) {
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = colour.match(/[\d.]+/g).map((value) => linear(value / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  }
  const paper = luminance(getComputedStyle(document.body).backgroundColor);
  const contrast = (colour) => Math.max(luminance(colour) / paper, paper / luminance(colour));

  for (const text of all("article p, article .cell_output .text_html").filter(shown)) {
    if (contrast(getComputedStyle(text).color) < 3) faults.push(`faint text: ${text.textContent.slice(0, 40)}`);
  }

  for (const chart of all("figure.chart svg")) {
    for (const line of all(".mark-line.role-mark path", chart)) {
      const colour = getComputedStyle(line).stroke;
      if (contrast(colour) < 1.8) faults.push(`faint line: ${colour}`);
    }

    const texts = all("text", chart).filter((text) => shown(text) && !/rotate\((?!-?[29]\d*0\))/.test(text.getAttribute("transform")));
    const boxes = texts.map(box);
    boxes.forEach((one, i) =>
      boxes.slice(0, i).forEach((other, j) => {
        const across = Math.min(one.right, other.right) - Math.max(one.left, other.left);
        const down = Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top);
        if (across > -1 && down > 4) faults.push(`overlapping text: ${texts[j].textContent} | ${texts[i].textContent}`);
      }),
    );

    for (const text of all("text", chart)) {
      if (text.textContent.endsWith("…")) faults.push(`cut text: ${text.textContent}`);
    }

    const hasDiamonds = all(".role-mark path", chart).some((mark) => mark.__data__?.shape === "diamond");
    if (hasDiamonds && !texts.some((text) => /diamond/i.test(text.textContent))) faults.push("diamonds: unexplained");
  }
  return [...new Set(faults)];
}
