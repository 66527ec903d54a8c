"""Acting on the page as a user, in either language."""

import csv
import re
from pathlib import Path

import msgspec
import pytest

from pomoscope.diseases import DISEASES
from pomoscope.jobs.detect import detect
from pomoscope.phrases.catalogue import catalogue
from pomoscope.results.reading import read_lines

expect = pytest.importorskip("playwright.sync_api").expect
PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)

MARKUP = "<img src=x onerror=alert(1)>"
PHOTO_WIDTH = 256  # of `support.page.photo`
CHOOSE_FOLDER = """(input, files) => {
    const chosen = new DataTransfer();
    for (const [value, bytes] of Object.entries(files)) {
        const file = new File([Uint8Array.from(bytes)], value.split("/").pop());
        chosen.items.add(Object.defineProperty(file, "webkitRelativePath", { value }));
    }
    input.files = chosen.files;
    input.dispatchEvent(new Event("change"));
}"""

everywhere = pytest.mark.parametrize("visit", ["chromium-en", "firefox-zh"], indirect=True)
both_languages = pytest.mark.parametrize("visit", ["chromium-en", "chromium-zh"], indirect=True)


class Visit:
    """A Playwright page that knows the words of its language."""

    def __init__(self, page, language):
        self._page, self.language = page, language
        self._texts = catalogue(language, with_page=True)

    def __getattr__(self, name):
        return getattr(self._page, name)

    def says(self, key, part="phrases", /, **values):
        phrase = self._texts[part][key]
        phrase = phrase if isinstance(phrase, str) else phrase[values.get("n", 1) != 1]
        return re.sub(r":\w+}", "}", phrase).format(**values)

    def term(self, name):
        return DISEASES[name].title[self.language] if name in DISEASES else self.says(name, "terms")

    def verdicts(self, *verdicts):
        """ "rust+scab light" as the list of findings shows it."""
        spaced = (verdict.replace(" ", " · ").replace("+", " + ") for verdict in verdicts)
        return [re.sub(r"\w+", lambda word: self.term(word[0]), verdict) for verdict in spaced]

    def download(self, name):
        """The rows of a table in the open dialog of downloads."""
        if _is_firefox(self):  # whose driver reports no downloads, so the file is taken as the page hands it over
            self.evaluate("window.saved = null, URL.createObjectURL = (blob) => (saved = blob, location.href), 0")
            self.evaluate("HTMLAnchorElement.prototype.click = () => {}, 0")
            self.click(f"[name='{name}']")
            self.wait_for_function("() => saved")
            return list(csv.DictReader(self.evaluate("saved.text()").splitlines()))
        with self.expect_download() as download:
            self.click(f"[name='{name}']")
        return list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))


def _is_firefox(page):
    return page.context.browser.browser_type.name == "firefox"


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def choose(page, kind, files):
    """`files` is a path, or names with their bytes."""
    if kind == "folder" and _is_firefox(page):  # whose driver cannot choose one
        paths = filter(Path.is_file, files.rglob("*"))
        named = {path.relative_to(files.parent).as_posix(): list(path.read_bytes()) for path in paths}
        page.locator("input[name=folder]").evaluate(CHOOSE_FOLDER, named)
        return
    if isinstance(files, dict):
        files = [{"name": name, "mimeType": "image/png", "buffer": content} for name, content in files.items()]
    page.locator(f"input[name={kind}]").set_input_files(files)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def drag(page, start, end):
    """Between two points in the photo's own pixels."""
    picture = page.locator(".layer").bounding_box()
    scale = picture["width"] / PHOTO_WIDTH
    page.mouse.move(picture["x"] + scale * start[0], picture["y"] + scale * start[1])
    page.mouse.down()
    page.mouse.move(picture["x"] + scale * end[0], picture["y"] + scale * end[1], steps=2)
    page.mouse.up()


def address(batch, rest=""):
    """The page's address for a batch of the API."""
    return batch.replace("/api/batches", "#/batch") + rest


def findings(api, batch, source):
    return api.get(f"{batch}/item", params={"source": source}).json()["result"]["findings"]


def write_results(folder, photos, model, findings):
    """A result folder in which every one of the `photos` has these findings."""
    out = detect(write_files(folder / "photos", photos), model=model, out=folder / "results", pictures=False).out
    lines = [msgspec.structs.replace(line, findings=findings) for line in read_lines(out)]
    (out / "results.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(lines))
    return out
