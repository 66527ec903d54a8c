"""One real `pomoscope serve`, and one of each browser, for all these tests."""

from contextlib import ExitStack
from functools import cache

import pytest
from support.models import GREEN, RED, colour_model
from support.page import WIDE, connect, find_browser, launch, photo, serving

from pomoscope.records import Category

LOCALES = {"en": "en-GB", "zh": "zh-CN"}


@pytest.fixture(scope="package")
def server(tmp_path_factory, models):
    from support.visits import MARKUP

    folder = tmp_path_factory.mktemp("site")
    odd = colour_model(folder / "odd", name="odd", categories=[Category(MARKUP), Category("constructor")])
    with serving(folder / "work", *(part for model in (*models, odd) for part in ("--model", model))) as server:
        yield server


@pytest.fixture(scope="package")
def api(server):
    with connect(server) as client:
        yield client


@pytest.fixture(scope="package")
def browsers(tmp_path_factory):
    from playwright.sync_api import sync_playwright

    (camera := tmp_path_factory.mktemp("camera") / "camera.mjpeg").write_bytes(photo(GREEN, RED, format="JPEG"))
    with sync_playwright() as playwright, ExitStack() as opened:
        yield cache(lambda name: opened.enter_context(launch(playwright, name, camera)))


@pytest.fixture
def visit(request, server, browsers):
    """Opens the page, and fails the test on any error in its scripts or any request to another address."""
    from support.visits import PATIENCE_MS, Visit

    name, language = getattr(request, "param", "chromium-en").split("-")
    if not find_browser(name):
        pytest.skip(f"needs {name}")
    contexts, faults = [], []

    def visit(place="", screen=WIDE, script="", url=server.url):
        if name == "firefox":  # which emulates only a phone's size
            screen = {"viewport": screen["viewport"]}
        contexts.append(context := browsers(name).new_context(locale=LOCALES[language], **screen))
        context.set_default_timeout(PATIENCE_MS)
        page, own = context.new_page(), url.partition("?")[0]
        if script:
            page.add_init_script(script)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda box: box.accept() if box.type == "beforeunload" else faults.append(box.dismiss()))
        page.on("request", lambda request: own in request.url or faults.append(request.url))
        page.goto(url + place)
        return Visit(page, language)

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
