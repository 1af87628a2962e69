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

  for (const command of all("article .highlight-bash pre").filter(shown)) {
    const texts = document.createTreeWalker(command, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      for (const word of texts.currentNode.data.matchAll(/\S+/g)) {
        const range = new Range();
        range.setStart(texts.currentNode, word.index);
        range.setEnd(texts.currentNode, word.index + word[0].length);
        if (range.getClientRects().length > 1) faults.push(`broken word: ${word[0]}`);
      }
    }
  }

  // Luminance and contrast as WCAG 2 defines them.
  function luminance(colour) {
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = colour.match(/[\d.]+/g).map((value) => linear(value / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  }
  const paper = luminance(getComputedStyle(document.body).backgroundColor);

  for (const chart of all("figure.chart svg")) {
    for (const line of all(".mark-line.role-mark path", chart)) {
      const colour = getComputedStyle(line).stroke;
      const ratio = luminance(colour) / paper;
      if (Math.max(ratio, 1 / ratio) < 1.8) faults.push(`faint line: ${colour}`);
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

    const hasDiamonds = all(".role-mark path", chart).some((mark) => mark.__data__?.shape === "diamond");
    if (hasDiamonds && !texts.some((text) => /diamond/i.test(text.textContent))) faults.push("diamonds: unexplained");
  }
  return [...new Set(faults)];
}
