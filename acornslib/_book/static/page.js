// What a page needs on a narrow screen, and links into closed sections.
{
  // A line may break between a command's words, but not at the hyphens of a flag.
  for (const code of document.querySelectorAll(".highlight-bash pre")) {
    const walker = document.createTreeWalker(code, NodeFilter.SHOW_TEXT);
    const texts = [];
    while (walker.nextNode()) texts.push(walker.currentNode);
    for (const text of texts) {
      const asWord = (part) => Object.assign(document.createElement("span"), { className: "word", textContent: part });
      text.replaceWith(...text.data.split(/(\s+)/).map((part) => (part.trim() ? asWord(part) : part)));
    }
  }

  const tables = [...document.querySelectorAll(".bd-article table.table")];
  for (const table of tables) {
    const headings = [...table.querySelectorAll("thead th")].map((cell) => cell.textContent.trim());
    for (const cell of table.querySelectorAll("tbody td")) {
      if (headings[cell.cellIndex]) cell.dataset.label = headings[cell.cellIndex];
    }
  }
  function stackWideTables() {
    for (const table of tables) table.classList.remove("stacked");
    const wide = tables.filter((table) => Math.max(table.scrollWidth, table.offsetWidth) > table.parentElement.clientWidth + 1);
    for (const table of wide) table.classList.add("stacked");
  }

  function openTarget() {
    const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
    const section = target?.closest("details");
    if (section) {
      section.open = true;
      stackWideTables();
      target.scrollIntoView();
    }
  }

  for (const kind of ["load", "resize"]) addEventListener(kind, stackWideTables);
  document.addEventListener("toggle", stackWideTables, true);
  for (const kind of ["load", "hashchange"]) addEventListener(kind, openTarget);
  document.addEventListener("click", ({ target }) => target.closest("dialog a[href]")?.closest("dialog").close());
}
