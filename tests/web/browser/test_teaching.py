"""Naming a new disease, teaching it, and analysing again."""

from support.models import YELLOW, teachable_model
from support.page import analysed, connect, serving, spotted_photos
from support.visits import address, expect, press


def test_a_reviewer_teaches_a_new_disease(visit, tmp_path):
    with serving(tmp_path / "work", "--model", teachable_model(tmp_path / "model")) as server, connect(server) as api:
        batch = analysed(api, spotted_photos(YELLOW, 8))
        page = visit(address(batch, "/teach"), url=server.url)
        expect(page.locator("[name=learn]")).to_be_disabled()
        page.click("[name=reviewUseful]")
        page.click("[name=newDisease]")
        page.fill("dialog.sheet [name=name]", "Yellow  Spot")
        press(page, "Enter")
        for place in range(2, 6):
            expect(page.locator("[name=disease-yellow_spot]")).to_have_attribute("aria-pressed", "true")
            page.click("[name=next]")
            expect(page.locator(".position")).to_have_text(f"{place} / 8")
            page.click("[name=disease-yellow_spot]")
        press(page, "Escape")
        expect(page.locator(".figure")).to_have_text(page.says("teachReviewed", n=5))
        page.click("[name=learn]")
        expect(page.locator(".learned td")).to_contain_text(["yellow spot", "5", "0%", "100%", page.says("needsMore")])
        page.click("[name=analyseTaught]")
        expect(page.locator(".chip[name=disease-yellow_spot] b")).to_have_text("8")
