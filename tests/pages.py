"""Opening a report in the browser."""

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
