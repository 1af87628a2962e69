// Sphinx's own weights for a search, with the glossary's entries put first.
var Scorer = {
  score: ([page, , anchor, , score]) => (page.endsWith("/glossary") ? score + (anchor ? 200 : 0) : score),
  objNameMatch: 11,
  objPartialMatch: 6,
  objPrio: { 0: 15, 1: 5, 2: -5 },
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,
};
// A page that is opened from disk may not fetch others, so it cannot quote them.
DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = location.protocol !== "file:";
// An excerpt comes from the prose, and not from the code or from the names of files.
addEventListener("DOMContentLoaded", () => {
  Search.htmlToText = (html, anchor) => {
    const article = new DOMParser().parseFromString(html, "text/html").querySelector("article");
    article?.querySelectorAll("pre, script, noscript, small, .headerlink").forEach((each) => each.remove());
    return ((anchor && article?.querySelector(anchor)) || article)?.textContent ?? "";
  };
});
