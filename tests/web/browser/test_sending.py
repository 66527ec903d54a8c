"""No photo is lost, or counted twice, on its way to a batch."""

from support.models import GREEN, RED, YELLOW
from support.page import analysed, connect, photo, serving, settled
from support.visits import address, both_languages, choose, everywhere, expect, write_files

ORCHARD = {"north/tree-1/a.png": photo(GREEN), "north/tree-1/b.png": photo(RED), "south/tree-1/a.png": photo(YELLOW)}


def batch_of(page):
    return "/api/batches/" + page.url.split("#/batch/")[1].split("?")[0]


def sources(api, page):
    settled(api, batch_of(page))
    return sorted(key["source"] for key in api.get(f"{batch_of(page)}/keys").json())


@both_languages
def test_half_an_upload_says_what_is_missing_until_it_arrives(visit, api, tmp_path):
    folder = write_files(tmp_path / "orchard", ORCHARD)
    page = visit()
    page.route("**/files?name=south*", lambda route: None)  # never answered
    choose(page, "folder", folder)
    page.wait_for_selector("[name=cancel]")
    while api.get(batch_of(page)).json()["missing"] > 1:
        page.wait_for_timeout(50)
    page.click("[name=cancel]")
    expect(page.locator("#unsent")).to_contain_text(f"a.png: {page.says('cancelled', 'errors')}")

    other = visit(address(batch_of(page)))  # a browser that knows nothing of the upload
    other.click("[name=continue]")
    expect(other.locator(".tile")).to_have_count(2)
    missing = other.locator(".notice", has_text=other.says("missing", n=1))
    expect(missing).to_contain_text("south/tree-1/a.png")
    first = batch_of(other)
    other.click("[name=again]")
    other.click(".sheet .primary")
    other.wait_for_url(lambda url: first.split("/")[-1] not in url)
    expect(missing).to_be_visible()
    for batch in (first, batch_of(other)):
        assert settled(api, batch)["state"] == "incomplete"
        assert api.post("/api/surveys", json={"batches": [batch.split("/")[-1]]}).json()["code"] == "files_missing"
    other.click("[name=without]")
    other.click(".sheet .primary")
    expect(other.locator(".names")).to_contain_text(other.says("fate_given_up"))

    page.unroute("**/files?name=south*")
    page.reload()
    page.click("[name=retry]")
    expect(page.locator(".tile")).to_have_count(3)
    expect(page.locator(".notice")).to_have_count(0)


@everywhere
def test_photos_taken_offline_outlast_a_reload_and_arrive_together(visit, api):
    page = visit()
    page.wait_for_selector(".drop")
    page.route("**/api/batches", lambda route: route.abort())
    for count, colour in enumerate((GREEN, RED), 1):
        choose(page, "capture", {"image.png": photo(colour)})
        expect(page.locator("#unsent")).to_contain_text(f"{page.says('notSent', n=count)} {page.says('keptUntilSent')}")
    page.reload()
    expect(page.locator("#unsent li")).to_have_count(2)
    page.unroute("**/api/batches")
    page.evaluate("dispatchEvent(new Event('online'))")
    expect(page.locator("#unsent li")).to_have_count(0)
    expect(page.locator(".tile").first).to_contain_text(page.says("photoCount", n=2))


@both_languages
def test_a_folder_or_its_part_dropped_again_adds_only_what_is_new(visit, api, tmp_path):
    folder = write_files(tmp_path / "orchard", ORCHARD)
    page = visit()
    page.fill("[name=name]", "orchard")
    choose(page, "folder", folder)
    expect(page.locator(".tile")).to_have_count(3)
    assert sources(api, page) == sorted(ORCHARD)
    page.click("[name=edit]")
    page.fill(".sheet input", "June")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("June")
    for count, dropped in enumerate((folder, folder / "north/tree-1"), 4):
        write_files(folder, {f"north/tree-1/{count}.png": photo(GREEN, shift=count)})
        choose(page, "folder", dropped)
        expect(page.locator(".tile")).to_have_count(count)
    choose(page, "files", {"copy.png": photo(RED)})
    expect(page.locator(".names")).to_contain_text(page.says("fate_copy", name="north/tree-1/b.png"))
    assert sources(api, page) == sorted([*ORCHARD, "north/tree-1/4.png", "north/tree-1/5.png"])


@both_languages
def test_a_double_click_makes_one_batch_and_a_deleted_one_is_not_asked_for_again(visit, api):
    page = visit()
    page.route("**/analysis", lambda route: route.fulfill(json={}))  # rendering takes long
    before = len(api.get("/api/batches").json())
    page.dblclick("[name=rendered]")
    page.wait_for_selector(".tabs")
    assert len(api.get("/api/batches").json()) == before + 1
    page.clock.install()
    api.delete(batch_of(page))
    expect(page.locator("h1")).to_have_text(page.says("batchGone"))
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.clock.run_for(10_000)
    page.evaluate("fetch('/api/about')")
    assert [url for url in asked if "batches" in url] == []


def test_after_a_kill_a_batch_has_its_count_and_its_downloads(visit, models, tmp_path):
    with serving(tmp_path, "--model", models[0]) as server, connect(server) as client:
        batch = analysed(client, {"a.png": photo(GREEN)})
        for number in range(100):
            client.post(f"{batch}/files", params={"name": f"{number}.png"}, content=photo(GREEN) + bytes(number + 1))
        client.post(f"{batch}/analysis")
        while client.get(batch).json()["done"] < 3:
            pass
        server.kill()
    done = next(tmp_path.glob("batches/*/results/results.jsonl")).read_bytes().count(b"\n")
    with serving(tmp_path, "--model", models[0]) as server:
        page = visit(address(batch), url=server.url)
        expect(page.locator(".heading")).to_contain_text(f"{done} photos")
        expect(page.locator("[name=continue]")).to_be_visible()
        page.click("[name=download]")
        assert len(page.download("findings.csv")) == done
