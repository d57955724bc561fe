"""Opens the HTML report in Chromium, and uses it as a reader would.

cargo build && pip install pytest playwright && pytest tests/browser

TAMIS and CHROMIUM name other programs than target/debug/tamis and the chromium on PATH.
"""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import Browser, Page, expect, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "sample-data"
SAMPLE: list[str | Path] = [DATA / "orders.jsonl", "-c", DATA / "order.toml", "--by", "prompt_version"]
FAILURES = "#failures details"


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


def column(page: Page, number: int) -> list[str]:
    return page.locator(f"{FAILURES}:visible summary > :nth-child({number})").all_inner_texts()


def test_failures_sort_filter_and_open(browser: Browser, tmp_path: Path) -> None:
    with opened(browser, report(tmp_path, "audit", *SAMPLE)) as page:
        expect(page.get_by_role("heading", level=1)).to_contain_text("79 of 270 responses accepted")
        failures = page.locator("#failures")
        assert len(column(page, 4)) == 10
        failures.get_by_role("button", name="Show all").click()
        counts = [int(count) for count in column(page, 4)]
        assert len(counts) > 10

        for descending in (True, False):
            failures.get_by_role("button", name="Responses").click()
            assert [int(count) for count in column(page, 4)] == sorted(counts, reverse=descending)

        failures.get_by_role("searchbox").fill("rules TOTAL")
        assert column(page, 2) == ["total_matches_lines"]

        row = page.locator(f"{FAILURES}:visible")
        expect(row.locator("pre").first).to_be_hidden()
        row.locator("summary").click()
        expect(row.locator("pre").first).to_be_visible()
        expect(row.locator("figcaption").first).to_contain_text("orders.jsonl:")


def test_groups_sort_by_their_rate(browser: Browser, tmp_path: Path) -> None:
    with opened(browser, report(tmp_path, "audit", *SAMPLE)) as page:
        before = page.locator("td .estimate b").all_inner_texts()
        page.get_by_role("button", name="Acceptance").click()
        after = page.locator("td .estimate b").all_inner_texts()
        assert before != after == sorted(before, key=lambda rate: -float(rate.rstrip("%")))


def test_it_reads_without_scripts(browser: Browser, tmp_path: Path) -> None:
    with opened(browser, report(tmp_path, "audit", *SAMPLE), java_script_enabled=False) as page:
        assert len(column(page, 2)) > 10
        expect(page.locator("button, input")).to_have_count(0)
        page.locator(f"{FAILURES} summary").first.click()
        expect(page.locator(f"{FAILURES} pre").first).to_be_visible()


@pytest.mark.parametrize("command", [["audit"], ["compare", "--pair", "input_id"]])
def test_it_fits_a_phone(browser: Browser, tmp_path: Path, command: list[str]) -> None:
    with opened(browser, report(tmp_path, *command, *SAMPLE), viewport={"width": 360, "height": 740}) as page:
        page.locator(f"{FAILURES} summary").first.click()
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_markup_from_a_log_stays_text(browser: Browser, tmp_path: Path) -> None:
    markup = "</script><img src=x id=stray>"
    (tmp_path / "log.jsonl").write_text(json.dumps({"id": markup, "v": markup, "response": markup}))
    with opened(browser, report(tmp_path, "audit", tmp_path / "log.jsonl", "--by", "v")) as page:
        expect(page.locator("pre")).to_have_text(markup)
        expect(page.locator("#stray")).to_have_count(0)
