"""The book as a reader meets it: in a browser, offline.

It is built from the committed notebooks, unless `ACORNS_BUILT` names a `_build` of `acorns book`.
"""

import itertools
import math
import os
import re
from pathlib import Path
from urllib.parse import urldefrag, urlparse
from urllib.request import url2pathname

import pytest
import yaml

from acornslib._book.build import copy_sources, render_html
from acornslib._book.extension import REPOSITORY
from acornslib._book.glossary import PAGE as GLOSSARY
from acornslib.files.disk import shipped
from acornslib.notebook import read_stored

from .conftest import DESKTOP, PHONE, wait_for_charts

TOC = yaml.safe_load(shipped("_toc.yml").read_bytes())
PAGES = [TOC["root"], *(chapter["file"] for part in TOC["parts"] for chapter in part["chapters"])]
EXPLAINING = {"sound-to-counts", "learner", "scoring"}  # their prose is their answer
WITH_LESSONS = {"learner", "scoring", "your-model"}
JARGON = r"crisp|fuzzy|threshold|activation|NMF|calibrated|converged|log-odds|carrier|seed|θ|\w_\w"
SPEECHES = ["synthetic", "caregiver-y2"]
WORKFLOW = {"GITHUB_SERVER_URL": "https://example.org", "GITHUB_REPOSITORY": "lab/words"}
FAULTS = (Path(__file__).parent / "faults.js").read_text("utf-8")

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]


@pytest.fixture(scope="module")
def html(tmp_path_factory, browser):
    if built := os.environ.get("ACORNS_BUILT"):
        return Path(built, "html")
    folder = tmp_path_factory.mktemp("book")
    copy_sources(folder / "source")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in WORKFLOW.items():
            patch.setenv(name, value)
        render_html(folder / "source", folder / "html")
    return folder / "html"


@pytest.fixture
def visit(open_page, html):
    return lambda name, *screen, **device: open_page(html / f"{name}.html", *screen, **device)


def resize(page, screen):
    page.set_viewport_size(screen)
    page.wait_for_timeout(200)
    wait_for_charts(page)


def assert_a_newcomer_can_read(answer):
    box, text = answer.bounding_box(), answer.inner_text()
    assert box["y"] + box["height"] <= PHONE["height"]
    assert len(re.findall(r"(?<! al)[.?](?:\s|$)", text)) <= 6
    assert re.search(r"\d", text)
    assert re.findall(JARGON, text, re.IGNORECASE) == []


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole(visit, name):
    page, notebook = visit(name, PHONE, color_scheme="dark"), shipped(f"{name}.ipynb")
    charts = page.locator("figure.chart").all()
    assert len(charts) == (
        notebook.read_text("utf-8").count("vnd.vega.v5+json") if notebook.exists() else 0
    )
    for chart in charts:
        assert chart.get_attribute("aria-label")
        assert chart.locator("svg .role-mark > *").count()
    page.wait_for_function(
        "[...document.querySelectorAll('.math')].every(m => m.querySelector('mjx-math'))"
    )
    assert not page.locator("mjx-merror").count()
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    for link in set(page.evaluate("[...document.links].map(a => a.href)")):
        address, anchor = urldefrag(link)
        if address.startswith("file:"):
            target = Path(url2pathname(urlparse(address).path))
            assert target.is_file(), link
            assert not anchor or f'id="{anchor}"' in target.read_text("utf-8"), link

    assert page.evaluate(FAULTS) == []
    if notebook.exists():
        assert bool(page.locator(".cell_input:visible").count()) == (notebook.stem in WITH_LESSONS)
    if notebook.exists() and notebook.stem not in EXPLAINING:
        assert_a_newcomer_can_read(page.locator(".tag_answer"))
    page.emulate_media(color_scheme="light")
    resize(page, DESKTOP)
    assert page.evaluate(FAULTS) == []


def test_each_kind_of_fault_is_found_when_it_is_there(visit):
    page = visit("book/thresholds", PHONE, color_scheme="dark")
    page.add_style_tag(
        content="""
        .bd-article .word { white-space: normal !important; word-break: break-all }
        .bd-article table td { min-width: 30rem !important }
        .bd-article p { color: #222 }
        .role-axis-label text { font-size: 40px }
        .mark-line path { stroke: #222 }
        .role-title-subtitle { display: none }
        """
    )
    page.locator(".role-axis-title text").first.evaluate("text => text.append('…')")
    kinds = {fault.split(":")[0] for fault in page.evaluate(FAULTS)}
    assert kinds >= {"broken word", "broken flag", "cut table", "cut text"}
    assert kinds >= {"overlapping text", "faint line", "faint text", "diamonds"}

    page = visit("book/peekbank", PHONE)
    page.add_style_tag(
        content="""
        .bd-article .word { white-space: normal !important }
        .bd-article table.stacked td { display: block !important; width: 3rem }
        """
    )
    page.locator("table.stacked td:visible").last.evaluate("cell => cell.replaceChildren()")
    kinds = {fault.split(":")[0] for fault in page.evaluate(FAULTS)}
    assert kinds >= {"broken interval", "label with no value"}


def test_the_equations_are_typeset(visit):
    page = visit("book/learner")
    page.wait_for_function("document.querySelectorAll('mjx-container[display]').length >= 4")
    assert "$" not in page.locator("article").inner_text()


def marks(chart):
    return chart.locator("svg .role-mark path").evaluate_all(
        "all => all.map(p => p.getAttribute('d'))"
    )


def test_the_threshold_slider_gives_numbers_and_outlives_a_resize(visit):
    page = visit("book/thresholds")
    chart = page.locator("figure.chart:has(input[type=range])")
    slider, readout = chart.locator("input[type=range]"), chart.locator("text", has_text="At 1,620")
    before = marks(chart)
    slider.fill("0")
    chart.locator("text", has_text=" 0% undecided").wait_for()
    assert marks(chart) != before
    numbers = readout.text_content()
    correct = re.search(r"(\d+%) correct", numbers)[1]
    assert f"accuracy on D is {correct} with no threshold" in page.locator("article").inner_text()
    resize(page, PHONE)
    assert (slider.input_value(), readout.text_content()) == ("0", numbers)


def test_the_readout_names_its_speaker_and_sums_to_100(visit):
    chart = visit("book/thresholds").locator("figure.chart:has(input[type=range])")
    for speaker, threshold in itertools.product("ABCD", ["0.2", "0.3", "0.4", "0.5"]):
        chart.locator("select[name=chosen_speaker]").select_option(speaker)
        chart.locator("input[type=range]").fill(threshold)
        chosen = f"Threshold {threshold}, Kind absolute, Speaker {speaker}"
        chart.locator("text", has_text=chosen).wait_for()
        shares = re.findall(r"(\d+)%", chart.locator("text", has_text="At 1,620").text_content())
        assert (len(shares), sum(map(int, shares))) == (3, 100)


def test_a_choice_outlives_a_link_within_the_page(visit):
    page = visit("book/thresholds")
    menu = page.locator("select[name=chosen_speaker]")
    menu.select_option("A")
    page.locator("#verdicts a.headerlink").dispatch_event("click")
    resize(page, PHONE)
    assert menu.input_value() == "A"
    menu.select_option("B")
    page.go_back()
    resize(page, DESKTOP)
    assert menu.input_value() == "B"


def test_one_switch_opens_all_the_code_from_anywhere_on_the_page(visit):
    page = visit("book/peekbank", PHONE)
    page.locator("#which-choice-matters-most h2").scroll_into_view_if_needed()
    switch, cells = page.get_by_label("Show the code"), page.locator(".cell_input")
    assert 0 <= switch.bounding_box()["y"] < PHONE["height"]
    switch.check()
    assert page.locator(".cell_input:visible").count() == cells.count() > 10
    assert page.evaluate(FAULTS) == []
    assert not visit("book/glossary").get_by_label("Show the code").count()


def test_she_reads_off_the_sample_size_for_her_age_effect_and_rule(visit):
    chart = visit("book/power", PHONE).locator("figure.chart:has(select)")
    sizes = read_stored("power", "sizes").query("design == 'two groups' and n_trials == 8")
    studies = [("15 to 20", "300 to 1800", 5, "fuzzy"), ("36 to 60", "625 to 4000", 10, "crisp")]
    for band, span, points, rule in studies:
        for name, value in {"band": band, "span": span, "points": points, "rule": rule}.items():
            chart.locator(f"select[name={name}]").select_option(str(value))
        own = sizes.query("band == @band & window == @span & points == @points & rule == @rule")
        size = math.ceil(own["size"].median())
        chart.locator("text", has_text=re.compile(rf"^{size} \(")).wait_for()
        assert f"{band} months, {span} ms" in chart.locator(".role-title").text_content()


@pytest.mark.parametrize("screen", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_back_from_the_glossary_lands_where_she_was(visit, screen):
    page = visit("book/thresholds", screen)
    # As on a slow phone, the charts come well after the browser has looked for her place.
    page.add_init_script("""
        const { observe } = ResizeObserver.prototype;
        ResizeObserver.prototype.observe = function (chart) {
            setTimeout(() => observe.call(this, chart), 500);
        };
    """)
    link = page.locator("#verdicts a.glossary").first
    link.evaluate("a => a.scrollIntoView({block: 'center', behavior: 'instant'})")
    before = link.bounding_box()["y"]
    link.click()
    page.wait_for_url("**/glossary.html#*")
    page.go_back()
    wait_for_charts(page)
    assert link.bounding_box()["y"] == pytest.approx(before, abs=20)


def test_each_link_in_the_list_of_figures_lands_on_its_figure(visit):
    page = visit("book/figures")
    links = page.locator("td a:not(.glossary)").evaluate_all(
        "all => all.map(a => [a.text, a.href])"
    )
    assert len({address for _, address in links}) == 11  # two figures share a real chart
    for name, address in links:
        page.goto("about:blank")
        page.goto(address)
        wait_for_charts(page)
        chart = page.locator(":target figure.chart").first
        assert name in chart.text_content()
        assert 0 < chart.bounding_box()["y"] < DESKTOP["height"]
        assert "Diamonds" in chart.text_content() or "keyword" in name


def test_long_grids_keep_their_column_names_in_view(visit):
    page = visit("book/scorecard", DESKTOP)
    overview = page.locator("#claim-by-claim table")
    overview.locator("tbody tr").last.evaluate(
        "row => row.scrollIntoView({block: 'end', behavior: 'instant'})"
    )
    top = page.locator(".bd-header-article").bounding_box()["height"]
    assert overview.bounding_box()["y"] < 0
    assert overview.locator("thead").bounding_box()["y"] == pytest.approx(top, abs=2)

    last = visit("book/scorecard", PHONE).locator("#claim-by-claim table.stacked td").last
    assert "fsdd" in last.get_attribute("data-label")


def test_the_specification_curve_can_be_filtered(visit):
    chart = visit("book/multiverse").locator("figure.chart:has(select)")
    before = len(marks(chart))
    chart.locator("select[name=third]").select_option(label="a low value")
    chart.page.wait_for_timeout(500)
    assert 0 < len(marks(chart)) < before / 2
    n_bars = chart.locator(".mark-rect.role-mark").first.locator("path").count()
    assert chart.locator(".mark-symbol.role-mark path").count() == n_bars  # a bar of 0 shows too


def test_the_chosen_claim_is_named_and_is_still_drawn_after_back(visit):
    page = visit("book/multiverse")
    chart = page.locator("figure.chart:has(select)")
    chart.locator("select[name=claim]").select_option("4")
    chart.locator(".role-title", has_text="Claim 4. Fuzzy accuracy is lower").wait_for()
    drawn = marks(chart)
    page.locator("nav.bd-links").get_by_role("link", name="Glossary").click()
    page.wait_for_url("**/glossary.html")
    page.go_back()
    wait_for_charts(page)
    assert chart.locator("select[name=claim]").input_value() == "4"
    assert chart.locator(".role-title", has_text="Claim 4.").count() == 1
    assert sorted(marks(chart)) == sorted(drawn)


def test_the_multiverse_names_the_setting_that_its_table_does(visit):
    page = visit("book/multiverse")
    chart, named = page.locator("figure.chart:has(select)"), set()
    for claim, (column, corpus) in itertools.product([1, 12], enumerate(SPEECHES, 2)):
        chart.locator("select[name=claim]").select_option(str(claim))
        chart.locator("select[name=corpus]").select_option(corpus)
        cell = page.locator("#all-the-claims tbody tr").nth(claim - 1).locator("td").nth(column)
        named.add(setting := cell.inner_text().strip().split()[-1])
        chart.locator("text", has_text=f"Deciding setting: {setting}").wait_for()
    assert len(named) == 3


def follow(page, address):
    page.goto("about:blank")
    page.goto(address)
    wait_for_charts(page)


def test_a_link_carries_the_readers_choices_and_outweighs_anothers(visit):
    hers, his = visit("book/multiverse"), visit("book/multiverse")
    assert "?" not in hers.url
    hers.locator("select[name=claim]").select_option("4")
    hers.locator("select[name=corpus]").select_option("caregiver-y2")
    hers.get_by_label("Only usable draws").uncheck()
    hers.wait_for_url("**/multiverse.html?claim=4&corpus=caregiver-y2&learns=false")
    his.locator("select[name=third]").select_option("1")
    his.wait_for_url("**/multiverse.html?third=1")
    follow(his, hers.url)
    assert his.url == hers.url
    sent, received = (sorted(marks(page.locator("figure.chart").first)) for page in (hers, his))
    assert received == sent
    assert not his.get_by_label("Only usable draws").is_checked()


@pytest.mark.parametrize(("asked", "shown"), [("0.5", "0.5"), ("0.55", "0.3"), ("7", "0.3")])
def test_a_link_gets_only_what_a_control_offers(visit, asked, shown):
    page = visit("book/thresholds")
    slider, menu = page.locator("input[type=range]"), page.locator("select[name=chosen_speaker]")
    speaker = menu.input_value()
    follow(page, f"{page.url}?chosen_threshold={asked}&chosen_speaker=nobody")
    assert (slider.input_value(), menu.input_value()) == (shown, speaker)


def test_the_code_stays_open_on_the_next_page_until_she_closes_it(visit):
    page = visit("book/controls")
    for is_open, name in [(True, "multiverse"), (False, "controls")]:
        page.get_by_label("Show the code").set_checked(is_open)
        page.locator(f"nav.bd-links a[href='{name}.html']").click()
        page.wait_for_url(f"**/{name}.html")
        wait_for_charts(page)
        assert page.locator(".cell_input").first.is_visible() == is_open


def test_the_header_fits_the_narrowest_phone(visit):
    page = visit("book/controls", {"width": 320, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    boxes = page.locator(".bd-header-article :is(button, label, a):visible").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect().toJSON())"
    )
    assert len(boxes) >= 5
    assert all(0 <= box["left"] < box["right"] <= 320 for box in boxes)
    assert max(box["top"] for box in boxes) < min(box["bottom"] for box in boxes)


def test_a_dark_page_prints_its_charts_in_dark_ink(visit):
    page = visit("book/controls", color_scheme="dark")
    page.evaluate("""() => {
        document.documentElement.dataset.mode = "dark";
        const text = document.querySelector("figure.chart text");
        window.ink = () => Math.max(...getComputedStyle(text).fill.match(/\\d+/g));
        addEventListener("beforeprint", () => (window.printed = ink()));
    }""")
    page.pdf(page_ranges="1")
    assert page.evaluate("printed") < 100 < page.evaluate("ink()")


def test_the_published_book_names_its_repository(visit):
    known = os.environ if "ACORNS_BUILT" in os.environ else WORKFLOW
    if not all(name in known for name in WORKFLOW):
        pytest.skip("this book was built outside the workflow")
    address = "/".join(known[name] for name in WORKFLOW)
    page = visit("book/manual/chapters", PHONE)
    link = page.locator(".bd-header-article").get_by_role("link", name="Get the software")
    assert link.get_attribute("href") == address
    assert page.locator("article").get_by_role("link", name=address).first.is_visible()


@pytest.mark.parametrize(
    ("root", "known"),
    [("book/manual/chapters", {}), ("book/labs-own", WORKFLOW)],
    ids=["outside a workflow", "a lab's book in the lab's workflow"],
)
def test_any_other_book_names_no_repository(open_page, tmp_path, monkeypatch, root, known):
    for name in WORKFLOW:
        monkeypatch.setenv(name, known.get(name, ""))
    copy_sources(source := tmp_path / "source")
    toc = {"format": "jb-book", "root": root, "chapters": [{"file": GLOSSARY}]}
    (source / "_toc.yml").write_text(yaml.safe_dump(toc))
    (source / f"{root}.md").write_text(f"# Software\n\nCopy {REPOSITORY}.\n")
    (source / f"{GLOSSARY}.md").write_text("# Glossary\n\n## Token\n")
    render_html(source, tmp_path / "html")
    page = open_page(tmp_path / f"html/{root}.html")
    assert page.locator("article p").inner_text().endswith("repository.")
    assert not page.get_by_role("link", name="Get the software").count()


def test_a_touch_names_every_keywords_line(visit):
    page = visit("book/keywords", PHONE, has_touch=True)
    chart = page.locator("figure.chart", has_text="Every keyword")
    lines = chart.locator(".mark-line.role-mark path").all()
    assert len(lines) >= 18
    for line in lines:
        line.scroll_into_view_if_needed()
        x, y, keyword = line.evaluate(
            """path => {
                const items = path.__data__.mark.items, item = items[items.length >> 1];
                const at = new DOMPoint(item.x, item.y).matrixTransform(path.getScreenCTM());
                return [at.x, at.y, item.datum.keyword];
            }"""
        )
        page.touchscreen.tap(x, y)
        tooltip = page.get_by_role("tooltip")
        assert keyword in tooltip.inner_text()
        assert tooltip.bounding_box()["height"] < PHONE["height"] / 4
    ends = chart.locator(".mark-symbol.role-mark path").evaluate_all(
        "all => all.flatMap(p => [p.__data__.datum.low ?? [], p.__data__.datum.high ?? []].flat())"
    )
    assert (min(ends), max(ends)) == (0, 1)


def test_a_touch_names_the_child_and_no_other(visit):
    page = visit("book/your-infants", PHONE, has_touch=True)
    dots = page.locator("figure.chart", has_text="Each child's mean").locator(".mark-symbol path")
    assert dots.count() == 58
    for dot in dots.all():
        dot.scroll_into_view_if_needed()
        box = dot.bounding_box()
        page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        child = dot.evaluate("dot => dot.__data__.datum.participant")
        assert page.get_by_role("tooltip").inner_text().splitlines()[0] == f"Child: {child}"


def test_the_menu_opens_on_a_phone_and_closes_after_a_choice(visit):
    page = visit("book/index", PHONE)
    page.locator("button.primary-toggle:visible").click()
    page.locator("nav.bd-links").get_by_role("link", name="Glossary").click()
    page.wait_for_url("**/glossary.html")
    page.locator("button.secondary-toggle:visible").click()
    page.locator("dialog[open]").get_by_role("link", name="Forgetting").click()
    assert page.url.endswith("#forgetting")
    assert not page.locator("dialog[open]").count()


def test_a_term_is_linked_once(visit):
    page = visit("book/thresholds")
    links = page.locator("a.glossary").evaluate_all("all => all.map(a => a.hash)")
    assert "#undecided" in links
    assert len(links) == len(set(links))


@pytest.mark.parametrize(
    ("words", "entry"),
    [
        ("forgetting", "forgetting"),
        ("Cohen's d", "cohen-s-d"),
        ("rank", "nmf"),
        ("fuzzy accuracy", "fuzzy"),
    ],
)
def test_the_glossary_comes_first_in_a_search(visit, words, entry):
    page = visit("search")
    page.goto(f"{page.url}?q={words}")
    first = page.locator("ul.search li a").first
    assert first.get_attribute("href").endswith(f"glossary.html#{entry}")


def test_a_search_finds_what_a_page_shows_and_not_its_folded_code(visit, html):
    def found(word):
        page = visit("search")
        page.goto(f"{page.url}?q={word}")
        page.locator("p.search-summary", has_text=re.compile("finished|did not match")).wait_for()
        return page.locator("ul.search li > a").evaluate_all("all => all.map(a => a.pathname)")

    assert "TfidfTransformer" in (html / "book/controls.html").read_text("utf-8")
    assert not any(path.endswith("/controls.html") for path in found("TfidfTransformer"))
    assert any(path.endswith("/controls.html") for path in found("ridge"))
    assert any(path.endswith("/trackers.html") for path in found("Tobii"))


def test_a_searchs_excerpt_is_prose(visit, html):
    source = (html / "book" / "crisp-and-fuzzy.html").read_text("utf-8")
    text = visit("search").evaluate("html => Search.htmlToText(html)", source)
    assert "When is a word learned?" in text
    assert re.findall(r"\.ipynb|import |\$schema", text) == []


def test_a_word_in_another_sense_is_not_linked_to_the_term(visit):
    page = visit("book/peekbank")
    assert page.locator("a.glossary", has_text="mixed").evaluate("a => a.hash") == "#mixed-model"
    assert "Familiarity" in page.locator(".tag_citations").inner_text()
    assert not page.locator(".tag_citations a.glossary").count()


def test_the_reference_takes_no_sentence_for_a_type_and_names_no_private_module(visit):
    text = visit("book/manual/api").locator("article").text_content()
    assert "Returns" in text
    assert "Return type" not in text
    assert not re.search(r"acornslib\.(_|corpora\.|learners\.|speech\.)", text)


def test_a_verdict_in_the_scorecard_leads_to_its_numbers(visit):
    page = visit("book/scorecard", PHONE)
    page.locator("table a[href^='#']", has_text="✗").first.click()
    checks = page.locator("p:has(> :target) + div table")
    checks.wait_for()
    assert re.search(r"\d% \(\d", checks.inner_text())
    assert 0 <= checks.bounding_box()["y"] < PHONE["height"]
