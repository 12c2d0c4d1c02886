"""Opening a report in the browser."""

import base64
import re

from playwright.sync_api import expect


def show(page, file):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    expect(page.locator("#count")).not_to_contain_text("Loading")
    assert [url for url in requests if not url.startswith("data:")] == [file.as_uri()]
    return page


def lines(page):
    return list(map(int, page.locator("#segments tbody button").all_inner_texts()))


def chart_titles(page, place="main"):
    return page.locator(f"{place} figcaption strong").all_text_contents()


def charts(page, place="main"):
    """Each chart's SVG, by its title."""
    addresses = page.locator(f"{place} figure img").evaluate_all("all => all.map(one => one.src)")
    drawings = (base64.b64decode(address.partition(",")[2]).decode() for address in addresses)
    return dict(zip(chart_titles(page, place), drawings, strict=True))


def listed(page):
    """How many rows the filters leave, on all pages together."""
    count = re.search(r"of (\d+)", page.inner_text("#count"))
    return int(count[1]) if count else 0
