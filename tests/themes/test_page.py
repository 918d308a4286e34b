"""The page, in Chromium."""

import re
import shutil
from datetime import date, timedelta

import pypdfium2
import pytest
from reviews import reviews

from spacy_cape import Themes

ODD = "Driver <img src=x onerror=alert(1)> " + "x" * 200
LONG = "The waiting time was awful. " * 20 + "And then they lost my trombone."
SPELLINGS = ["I can't find the café", "I can’t find the Cafe", "The cafe\u0301 can‘t be found"]
TEXTS, STARS, DAYS, SUBJECTS = reviews(1, seat=50)
DAYS = [date(2024, 11, 22 + n % 7) if SUBJECTS[n] == "seat" else day for n, day in enumerate(DAYS)]
EXTRA = [ODD, LONG, *SPELLINGS, *["The fee was a scandal"] * 30]
TEXTS, STARS = TEXTS + EXTRA + ["No child seat"], STARS + [1] * (len(EXTRA) + 1)
DAYS += [date(2024, 11, 1) + timedelta(n % 28) for n in range(len(EXTRA))] + [date(2024, 11, 30)]
GROUPS = ["<b>north" if n % 3 else "south" for n in range(len(TEXTS))]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def file(browser, tmp_path_factory):
    before, stars, *_ = reviews()
    themes, path = Themes.fit(before).extend(TEXTS), tmp_path_factory.mktemp("page") / "page.html"
    more = {"changes": themes.compare(TEXTS, before, STARS, stars), "title": "May <i>{{data}}"}
    themes.write_html(TEXTS, path, GROUPS, DAYS, ratings=STARS, period="day", **more)
    return path


@pytest.fixture
def page(browser, file, request):
    is_phone, events = getattr(request, "param", False), []
    size = {"width": 375 if is_phone else 1200, "height": 700}
    page = browser.new_page(viewport=size, has_touch=is_phone, is_mobile=is_phone)
    for event in ("pageerror", "dialog", "request"):
        page.on(event, lambda what: events.append(what))
    page.goto(file.as_uri())
    page.wait_for_selector("body[data-ready]")
    yield page
    assert {request.url.partition("#")[0] for request in events} == {file.as_uri()}
    page.close()


def listed(page):
    figures = page.locator("#themes > details > summary .figures:visible").all_inner_texts()
    return sum(int(text.split()[0]) for text in figures)


def found(page, query):
    page.fill("#words", query)
    return listed(page)


def test_it_opens_on_the_findings(page):
    assert page.title() == page.inner_text("h1") == "May <i>{{data}}"
    headings = page.locator("h2:visible").all_inner_texts()
    assert [text.split()[0] for text in headings] == ["What", "Since", "What", "Themes", "Map"]
    impacts = re.findall(r"impact \+([\d.]+)", page.inner_text("#hurts"))
    assert impacts == sorted(impacts, reverse=True) and page.locator("#hurts .text").count() == 12
    assert "seat" in page.locator("#changes b:has(.new)").inner_text()
    assert listed(page) == len(TEXTS)


def test_search_reads_whole_texts_and_shows_them_marked(page):
    assert found(page, "trombone") == 1
    assert page.locator("#matches mark").all_inner_texts() == ["trombone"]
    page.click("#matches >> text=Read all")
    assert page.inner_text("#matches .text > span") == LONG


def test_search_takes_quotes_and_other_spellings(page):
    assert [found(page, query) for query in ("cafe", "CAFÉ", "can't", "can’t")] == [3] * 4
    wanted = sum("cancellation fee" in text for text in TEXTS)
    assert found(page, '"cancellation fee"') == found(page, "“cancellation  fee”") == wanted
    assert found(page, '"fee cancellation"') == found(page, "(.*[\\") == 0


def test_texts_stay_text_and_copies_are_counted(page):
    assert found(page, "ONERROR driver") == 1 and page.inner_text("#matches .text > span") == ODD
    assert found(page, "scandal") == 30 and page.inner_text("#matches .text small").startswith(
        "×30"
    )


def test_a_trend_has_a_dated_mark_an_axis_and_doubtful_periods(page):
    card = page.locator("#trends article").first
    assert "appears on 2024-11-22" in card.inner_text()
    assert card.locator("svg text").all_text_contents() == ["2024-11-22"]
    assert card.locator(".dates span").all_inner_texts() == ["2024-11-01", "2024-11-30"]
    # The last day has one text, which is of the trend.
    assert card.locator(".thin title").all_text_contents() == ["2024-11-30: 100.0%, in 1 text"]
    assert float(card.locator(".scale span").first.inner_text()[:-1]) < 60


def test_a_trends_typical_texts_come_first(page):
    card = page.locator("#trends article").first
    while (more := card.get_by_text("Show more")).is_visible():
        more.click()
    texts = card.locator(".text > span").all_inner_texts()
    assert texts.index("No child seat") > 2 and "child seat" in texts[0]


def test_a_caption_has_the_chosen_groups_figures(page):
    page.select_option("#group", "south")
    late = [t for t, d, g in zip(TEXTS, DAYS, GROUPS, strict=True) if g == "south" and d.day >= 22]
    share = sum("seat" in text for text in late) / len(late)
    assert f"to {share:.1%} on 2024-11-22" in page.locator("#trends .story").first.inner_text()


def test_back_comes_to_the_filtered_counts(page):
    page.select_option("#group", "<b>north")
    page.select_option("#from", "2024-11-17")
    rows = zip(TEXTS, DAYS, GROUPS, strict=True)
    wanted = sum(g != "south" and d.day >= 17 and "driver" in t.lower() for t, d, g in rows)
    assert found(page, "driver") == wanted
    page.goto("about:blank")
    page.go_back()
    page.wait_for_selector("body[data-ready]")
    assert (listed(page), page.input_value("#group")) == (wanted, "<b>north")


def test_the_heading_and_the_focus_stay(page):
    first, second = (page.locator("#themes > details").nth(n) for n in (0, 1))
    for entry in (first, second):
        entry.locator("summary").first.click()
        entry.locator(".text").first.wait_for()
    assert 0 <= second.bounding_box()["y"] < 700
    second.get_by_text("Show more").focus()
    for _ in range(20):
        page.keyboard.press("Enter")
    assert second.locator(".text").count() > 20 and second.locator(":focus").count() == 1


@pytest.mark.parametrize("landscape", [False, True])
def test_the_report_prints(page, landscape):
    names = page.locator("#themes > details > summary b").all_inner_texts()
    pdf = pypdfium2.PdfDocument(page.pdf(landscape=landscape))
    printed = " ".join(sheet.get_textpage().get_text_bounded() for sheet in pdf)
    themes = printed[printed.index("Each has its number") :]
    assert "What hurts most" in printed and "Show more" not in printed
    assert all(name.removesuffix("new") in themes for name in names)


@pytest.mark.parametrize("page", [True], indirect=True)
def test_a_phone_can_pinch_and_press(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    controls = page.locator(":is(input, select, button, summary):visible").all()
    assert min(control.bounding_box()["height"] for control in controls) >= 44
    (canvas := page.locator("canvas")).scroll_into_view_if_needed()
    y, touch = canvas.bounding_box()["y"] + 200, page.context.new_cdp_session(page).send
    for kind, gap in [("touchStart", 20), ("touchMove", 50), ("touchMove", 80)]:
        points = [{"x": 180 + side * gap, "y": y} for side in (-1, 1)]
        touch("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.wait_for_function("() => document.querySelector('canvas').dataset.zoom > 3")
