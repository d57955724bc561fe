"""Opens the HTML report in Chromium, and uses it as a reader would.

cargo build && pip install pytest playwright && pytest tests/browser

TAMIS and CHROMIUM name other programs than target/debug/tamis and the chromium on PATH.
"""

import json
import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "sample-data"
SAMPLE: list[str | Path] = [DATA / "orders.jsonl", "-c", DATA / "order.toml", "--by", "prompt_version"]
PAIRED: list[str | Path] = ["--pair", "input_id", "--where", "record.prompt_version != 'v1-prompt-only'"]


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert chromium, "install Chromium, or name it in CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def report(folder: Path, *args: str | Path) -> Path:
    tamis = os.environ.get("TAMIS") or ROOT / "target/debug/tamis"
    subprocess.run([tamis, *args, "-o", folder / "report.html"], check=True, stdout=subprocess.DEVNULL)
    return folder / "report.html"


@contextmanager
def opened(browser: Browser, path: Path, **options: Any) -> Iterator[Page]:
    """The page, which must log nothing and ask for nothing but itself."""
    with browser.new_context(offline=True, **options) as context:
        page = context.new_page()
        events: list[str] = []
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error.message))
        page.on("request", lambda request: events.append(request.url))
        page.goto(path.as_uri())
        yield page
        assert events == [path.as_uri()]


def logged(folder: Path, records: Iterable[dict[str, Any]]) -> Path:
    (folder / "log.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return folder / "log.jsonl"


def column(table: Locator, name: str) -> list[str]:
    return table.locator(f'td[data-label="{name}"]:visible').all_inner_texts()


def row(table: Locator, name: str) -> Locator:
    return table.locator("tbody").filter(has=table.page.locator(f'td:first-child:not([colspan]) code:text-is("{name}")'))


def busy_log(folder: Path) -> list[str | Path]:
    """Three days of two routes, with long names, large sums and many kinds of failure."""
    (folder / "closed.json").write_text('{"additionalProperties": false, "properties": {"kind": {"enum": ["a"]}}}')
    route = '[[route]]\nname = "{0}"\nwhen = "record.task == \'{0}\'"\ncontract = "closed.json"\n'
    tasks = ["triage", "extraction_of_invoices_from_scanned_mail"]
    (folder / "tamis.toml").write_text("".join(map(route.format, tasks)))
    answers = ['{"kind": "a"}', '{"kind": "Rechnung"}', "{", '{"note": 1}', '{"notes": 1}', json.dumps({"k" * 90: 1})]
    records = (
        {
            "task": tasks[n % 2],
            "version": f"prompt-with-a-rather-long-name-v{n // 2 % 2}",
            "customer": f"{'Very-Long-Customer-Name-' * (n % 5)}{n % 15}",
            "cost": 12345.678,
            "timestamp": 1_792_368_000 + 200 * n,
            "response": answers[n % 7 % 6],
        }
        for n in range(1200)
    )
    return [logged(folder, records), "-c", folder / "tamis.toml"]


def test_it_opens_with_plain_words(browser: Browser, tmp_path: Path) -> None:
    with opened(browser, report(tmp_path, "audit", *SAMPLE)) as page:
        expect(page.get_by_role("heading", level=1)).to_contain_text("79 of 270 responses accepted")
        summary = page.locator("#overview").inner_text() + page.locator("#main-problems").inner_text()
        assert "79 were usable" in summary and "State the rule in the prompt" in summary
        assert "is it well-formed JSON?" in summary and "--" not in summary and "openai-chat" not in summary
        expect(page.locator("#failures")).to_contain_text("Sole cause: responses that have no other failure")


def test_failures_sort_filter_and_open(browser: Browser, tmp_path: Path) -> None:
    with opened(browser, report(tmp_path, "audit", *SAMPLE)) as page:
        failures = page.locator("#failures")
        assert len(column(failures, "Responses")) == 10
        failures.get_by_role("button", name="Show all").click()
        counts = [int(count) for count in column(failures, "Responses")]
        assert len(counts) > 10

        for descending in (True, False):
            failures.get_by_role("button", name="Responses").click()
            assert [int(count) for count in column(failures, "Responses")] == sorted(counts, reverse=descending)

        failures.get_by_role("searchbox").fill("rules TOTAL")
        assert column(failures, "Error") == ["total_matches_lines"]

        total = row(failures, "total_matches_lines")
        expect(total.locator("pre").first).to_be_hidden()
        total.locator('[data-label="Responses"]').click()
        expect(total.locator("pre").first).to_be_visible()
        expect(total.locator("figcaption").first).to_contain_text("orders.jsonl:")


def test_the_filter_can_isolate_a_field(browser: Browser, tmp_path: Path) -> None:
    with opened(browser, report(tmp_path, "audit", *SAMPLE)) as page:
        failures = page.locator("#failures")
        for typed, fields in [("$", {"$"}), ("$.note", {"$.note"}), ("$.notes", {"$.notes"})]:
            failures.get_by_role("searchbox").fill(typed)
            assert set(column(failures, "Field")) == fields
        failures.get_by_role("searchbox").fill("$.not")
        assert {"$.note", "$.notes"} <= set(column(failures, "Field"))


def test_show_all_takes_the_focus_to_the_first_new_row(browser: Browser, tmp_path: Path) -> None:
    with opened(browser, report(tmp_path, "audit", *SAMPLE)) as page:
        failures = page.locator("#failures")
        failures.get_by_role("button", name="Show all").press("Enter")
        expect(failures.locator("summary").nth(10)).to_be_focused()
        expect(page.locator(":focus")).to_be_in_viewport()
        failures.get_by_role("button", name="Show fewer").press("Enter")
        expect(page.locator(":focus")).to_be_in_viewport()


def test_groups_sort_by_their_rate_and_open_onto_their_failures(browser: Browser, tmp_path: Path) -> None:
    with opened(browser, report(tmp_path, "audit", *SAMPLE)) as page:
        groups = page.locator("#groups")
        before = groups.locator("td .estimate b").all_inner_texts()
        groups.get_by_role("button", name="Acceptance").click()
        after = groups.locator("td .estimate b").all_inner_texts()
        assert before != after == sorted(before, key=lambda rate: -float(rate.rstrip("%")))

        row(groups, "v3-strict-schema").locator("summary").press("Enter")
        expect(groups.locator("li:visible")).to_have_text(["42 46.7% total_matches_lines at $.total_cents"])


def test_a_route_opens_onto_its_own_failures(browser: Browser, tmp_path: Path) -> None:
    with opened(browser, report(tmp_path, "audit", *busy_log(tmp_path))) as page:
        routes = page.locator("#routes")
        row(routes, "triage").locator('[data-label="Responses"]').click()
        expect(routes.locator("li:visible")).to_have_count(5)
        expect(routes.locator("li:visible").filter(has_text="not_in_enum")).to_have_text("86 14.3% not_in_enum at $.kind")


def test_an_hours_figure_reaches_keys_touch_and_print(browser: Browser, tmp_path: Path) -> None:
    hours = [["1", "1"], ["1", "{"], ["{", "{"]]
    log = logged(tmp_path, ({"timestamp": f"2026-10-21T0{n}:00:00Z", "response": r} for n in range(3) for r in hours[n]))
    with opened(browser, report(tmp_path, "audit", log), has_touch=True) as page:
        chart, readout = page.get_by_role("slider"), page.locator(".readout")
        chart.press("ArrowLeft")
        expect(readout).to_contain_text("2026-10-21 01:00 50.0%")
        expect(chart).to_have_attribute("aria-valuetext", readout.inner_text())
        chart.tap(position={"x": 5, "y": 50})
        expect(readout).to_contain_text("2026-10-21 00:00 100.0%")
        expect(page.locator(".steps li:visible")).to_have_count(0)
        page.emulate_media(media="print")
        expect(page.locator(".steps li:visible")).to_contain_text(["100.0%", "50.0%", "0.0%"])


def test_a_comparison_shows_each_side_and_no_pooled_rate(browser: Browser, tmp_path: Path) -> None:
    with opened(browser, report(tmp_path, "compare", *SAMPLE, *PAIRED, "--margin", "2%")) as page:
        expect(page.locator(".sides b")).to_have_text(["34.4%", "53.3%"])
        assert "43.9%" not in page.locator("body").inner_text()

        expect(page.locator(".ends span")).to_have_text(["← v3-strict-schema is better", "v3-strict-schema is worse →"])
        marks = [page.locator(f".difference {mark}").bounding_box() for mark in ("circle", ".zero", ".margin")]
        estimate, zero, margin = (box["x"] for box in marks if box)
        assert estimate < zero < margin

        moved = row(page.locator(".comparison"), "total_matches_lines")
        assert column(moved, "Before") + column(moved, "After") == ["48.3% (29 of 60)", "46.7% (42 of 90)"]


def test_a_broken_input_shows_its_error_excerpt_and_line(browser: Browser, tmp_path: Path) -> None:
    with opened(browser, report(tmp_path, "compare", *SAMPLE, *PAIRED)) as page:
        broken = row(page.locator(".comparison"), "mail-007")
        assert column(broken, "Error") == ["total_matches_lines"]
        line = int(column(broken, "At")[0].rpartition("orders.jsonl:")[2])
        record = json.loads((DATA / "orders.jsonl").read_text().splitlines()[line - 1])
        assert (record["input_id"], record["prompt_version"]) == ("mail-007", "v3-strict-schema")
        broken.locator("summary").click()
        expect(broken.locator("pre mark")).to_be_visible()


def test_it_reads_without_scripts(browser: Browser, tmp_path: Path) -> None:
    with opened(browser, report(tmp_path, "audit", *SAMPLE), java_script_enabled=False) as page:
        assert len(column(page.locator("#failures"), "Error")) > 10
        expect(page.locator("button, input")).to_have_count(0)
        page.locator("#failures summary").first.click()
        expect(page.locator("#failures pre").first).to_be_visible()


# Whatever sticks out of its cell or its card, or could be scrolled sideways.
CLIPPED = """() => [...document.querySelectorAll(".card, .stacking, table, th, td")].filter((element) => {
    const [box, card] = [element, element.closest(".card")].map((it) => it.getBoundingClientRect());
    const sticksOut = box.left < card.left || box.right > card.right;
    return box.width > 0 && (sticksOut || element.scrollWidth > element.clientWidth + 1);
}).map((element) => element.outerHTML.slice(0, 200))"""


@pytest.mark.parametrize("command", ["audit", "compare"])
@pytest.mark.parametrize("is_busy", [False, True])
def test_no_table_is_clipped(browser: Browser, tmp_path: Path, command: str, is_busy: bool) -> None:
    args = [*SAMPLE, *(PAIRED if command == "compare" else [])]
    if is_busy:
        split = "--by" if command == "audit" else "--stratify"
        args = [*busy_log(tmp_path), "--by", "version", split, "customer"]
        args += ["--sum", "cost", "--why"] if command == "audit" else []
    with opened(browser, report(tmp_path, command, *args)) as page:
        page.evaluate("document.querySelectorAll('.more').forEach((button) => button.click())")
        page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
        for width in (320, 390, 600, 800, 1000, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert (page.evaluate(CLIPPED), page.evaluate("document.documentElement.scrollWidth")) == ([], width)
        # A desktop has room for real tables.
        expect(page.locator("#failures table")).to_have_css("display", "table")


def test_markup_from_a_log_stays_text(browser: Browser, tmp_path: Path) -> None:
    markup = '"></script><img src=x id=stray>'
    log = logged(tmp_path, [{"id": markup, "v": markup, "response": markup}])
    with opened(browser, report(tmp_path, "audit", log, "--by", "v")) as page:
        expect(page.locator("pre")).to_have_text(markup)
        expect(page.locator("#stray")).to_have_count(0)
