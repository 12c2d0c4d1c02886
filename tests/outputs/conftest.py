import shutil

import pytest
from playwright.sync_api import sync_playwright

import fluinad_monitor as fluinad

MARKUP = "*a* _b_ | `c` </pre></script><script>alert(1)</script> <b>d</b> [e](f) &amp; \\"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        system = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=system)


@pytest.fixture
def page(browser):
    """A page on which any script error or alert fails the test."""
    page, problems = browser.new_page(viewport={"width": 1366, "height": 768}), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: problems.append(dialog) or dialog.dismiss())
    yield page
    page.close()
    assert not problems


@pytest.fixture(scope="module")
def markup():
    return MARKUP


@pytest.fixture(scope="module")
def run(task, tmp_path_factory):
    """Lines 1-20 are wrong at first, and lines 16-22 in the end. Lines 22 and 30 hold markup."""
    folder = tmp_path_factory.mktemp("runs")
    profile = task.fit(folder / "profile", fluinad.FitOptions(thresholds={"fluency": -9}))
    outputs = [task.output(60), task.output(20), task.output(7, start=15)]
    outputs[2][21] = f"{outputs[2][21]} {outputs[2][21]} {MARKUP}"
    outputs[2][29] = f"<b> never {outputs[2][29]}"
    sources = [*task.sources[:20], "مرحبا بالعالم، 你好", f"- {MARKUP}", *task.sources[22:]]
    stop = fluinad.StopPolicy(rules="target", target=15, patience=1, warmup=0)
    with fluinad.Monitor(
        folder / "<i>$run$", profile, task.references, sources=sources, stop=stop
    ) as monitor:
        for step, lines in enumerate(outputs):
            monitor.update(step, lines)
    return folder / "<i>$run$"
