"""Result folders that are reviewed where they lie, by the computer's user and by a phone."""

import hashlib
from pathlib import Path

from support.models import GREEN, YELLOW
from support.page import PHONE, photo, serving
from support.visits import choose, everywhere, expect, press, write_files

from pomoscope.jobs.detect import detect
from pomoscope.results.corrections import read_reviewed


def contents(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


@everywhere
def test_a_folder_is_opened_corrected_and_closed_in_place(visit, server, models, tmp_path):
    photos = write_files(tmp_path / "photos", {"north/a.png": photo(YELLOW)})
    out = detect(photos, model=models[0], out=tmp_path / "all/june").out
    before = contents(photos)
    page = visit()
    page.click("[name=openFolder]")
    page.wait_for_selector(".entry")
    page.fill("[name=path]", str(tmp_path / "all"))
    press(page, "Enter")
    page.click(".entry:has-text('june')")
    page.click(".tile:has-text('north/a.png')")
    expect(page.locator(".layer img")).to_have_js_property("naturalWidth", 256)
    press(page, "r")
    expect(page.locator(".finding")).to_contain_text(page.term("rust"))
    assert [finding.disease for result in read_reviewed(out) for finding in result.findings] == ["rust"]
    assert not list((Path(server.work) / "batches" / page.url.split("/")[-1].split("?")[0]).glob("photos"))
    page.click(".viewer [name=close]")
    page.wait_for_url(lambda url: "?" not in url)
    page.click(".actions [name=close]")
    page.click(".sheet .primary")
    page.wait_for_selector(".drop")
    assert contents(photos) == before and "rust" in (out / "findings.csv").read_text("utf-8-sig")


@everywhere
def test_a_phone_with_its_token_sends_audits_and_surveys_but_cannot_browse(visit, models, tmp_path):
    out = detect(write_files(tmp_path / "photos", {"a.png": photo(GREEN)}), model=models[0], out=tmp_path / "june").out
    with serving(tmp_path / "work", out, "--model", models[0], "--network") as server:
        without_live_video = "delete Navigator.prototype.mediaDevices"  # as on any address but loopback
        page = visit("", PHONE, without_live_video, f"{server.url.partition('?')[0]}?token={server.token}")

        def shows(selector, words):
            expect(page.locator(selector).first).to_contain_text(words)
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]

        shows(".tile", "june")
        assert "token" not in page.url and page.locator("[name=openFolder]").count() == 0
        assert page.evaluate("fetch('/api/folders').then((reply) => reply.status)") == 403
        page.click("a[href='#/camera']")
        shows(".cover", page.says("cameraInsecure"))
        choose(page, "capture", {"image.png": photo(YELLOW, GREEN)})
        shows(".finding", page.term("mosaic"))
        page.click(".viewer [name=close]")
        page.wait_for_url(lambda url: "?" not in url)
        choose(page, "files", {"1.png": photo(YELLOW, GREEN, shift=1)})
        shows(".heading", page.says("photoCount", n=2))
        page.click("a[href$='/audit']")
        page.click("[name=draw]")
        page.click("[name=check]")
        for number in (1, 2):
            shows(".position", f"{number} / 2")
            page.click("[name=confirm]")
        shows(".figure", page.says("auditProgress", done=2, n=2))
        page.wait_for_url(lambda url: "?" not in url)
        page.click("a.primary")
        page.click("[name=survey]")
        shows(".estimate", "50.0")
        shows("tbody tr", page.term("audited"))
