"""Seeing how a survey's input is read, answering its questions, and auditing every block."""

from pathlib import Path

from support.models import RED, YELLOW
from support.page import analysed, photo
from support.visits import address, both_languages, choose, everywhere, expect

from pomoscope.report.palette import disease_colour, rgb
from pomoscope.surveys.audit import draw_audit

ROWS = [
    f"{block},{treatment},{tree},2026-06-25,{organ},scab,{grade},{count}\n"
    for block, treatment, sick in (("北区", "none", 6), ("南区", "spray", 2))
    for tree in (1, 2)
    for organ in ("leaf", "fruit")
    for grade, count in (("healthy", 10 - sick), ("light", sick))
]
TRIAL = "block,treatment,tree,date,organ,disease,grade,xyz\n" + "".join(ROWS)
KML = """<kml xmlns="http://www.opengis.net/kml/2.2"><Placemark><name>north</name><Polygon><outerBoundaryIs><LinearRing>
<coordinates>10,50 11,50 11,51 10,51 10,50</coordinates></LinearRing></outerBoundaryIs></Polygon></Placemark></kml>"""


@everywhere
def test_a_table_is_asked_about_read_and_surveyed_alone(visit, api):
    batch = analysed(api, {"a.png": photo(RED)})
    page = visit(f"#/survey?batch={batch.split('/')[-1]}")
    expect(page.locator("[name=batches]:checked")).to_have_count(1)
    choose(page, "tables", {"trial.csv": TRIAL.encode("gb18030")})
    expect(page.locator("[name=batches]:checked")).to_have_count(0)
    page.fill("[name=control]", "none")
    page.click("[name=addThreshold]")
    page.fill("[name=thresholds]", "1")
    page.click("[name=preview]")
    expect(page.locator(".blamed [name=encoding]")).to_be_visible()
    expect(page.locator("[role=alert].notice")).to_contain_text(page.says("encoding", "fields"))
    assert "--" not in (said := page.inner_text("[role=alert].notice"))
    assert said.startswith({"en": "trial.csv: not UTF-8", "zh": "trial.csv：不是 UTF-8"}[page.language])
    page.select_option("[name=encoding]", "gb18030")
    page.click("[name=preview]")
    expect(page.locator(".question")).to_contain_text(page.says("ask_column", key="xyz"))
    page.click(".question [value=count]")
    expect(page.locator(".outcome tbody tr")).to_contain_text(["北区", "南区"])
    page.click("[name=survey]")
    expect(page.locator("h1")).to_have_text("trial.csv")
    verdicts = page.locator("table", has_text=page.says("verdict")).locator("tbody tr")
    expect(verdicts.first).to_contain_text(page.says("above", "survey"))
    efficacy = page.locator("table", has_text=page.says("efficacy")).locator("tbody tr")
    expect(efficacy.first).to_contain_text("66.7")
    assert len(set(efficacy.all_inner_texts())) == efficacy.count() > 1


def test_an_answer_about_one_table_does_not_hold_for_the_next(visit):
    page, head = visit("#/survey"), "block,disease,grade\nA,canker,0\nA,canker,"
    choose(page, "tables", {"first.csv": f"{head}5".encode()})
    expect(page.get_by_text("first.csv")).to_be_visible()
    page.click("[name=preview]")
    page.click(".question [value='0-5']")
    expect(page.locator("[name=survey]")).to_be_visible()
    choose(page, "tables", {"second.csv": f"{head}3".encode()})
    page.click("[name=preview]")
    page.click("[name=survey]")
    expect(page.locator("tbody tr").first.locator("td.number").last).to_have_text("50.0")
    expect(page.locator("h2 .swatch")).to_have_css("background-color", f"rgb{rgb(disease_colour('canker'))}")


@both_languages
def test_a_survey_of_main_leaves_in_outlines_is_named_and_marked(visit, api):
    batch = analysed(api, {"a.png": photo(RED, RED, RED)}, name="nroth")
    api.patch(batch, json={"name": "north"})
    page = visit("#/survey")
    expect(page.locator("[name=batches]:checked")).to_have_count(0)
    page.check(f"[value='{batch.split('/')[-1]}']")
    page.check("[name=main_only]")
    page.click("summary")
    choose(page, "blocks", {"blocks.kml": KML.encode()})
    expect(page.get_by_text("blocks.kml")).to_be_visible()
    for _ in range(2):
        page.click("[name=language]")
    expect(page.locator("[name=main_only]")).to_be_checked()
    expect(page.locator(".outcome tbody tr")).to_contain_text("north")
    page.click("[name=survey]")
    expect(page.locator("tbody tr").first).to_contain_text("1 / 1")
    page.click("[name=edit]")
    page.fill(".sheet input", "Spring")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Spring")
    page.click("nav a[href='#/survey']")
    expect(page.locator("a.entry").first).to_contain_text("Spring")
    expect(page.locator("a.entry .badge").first).to_have_text(page.says("withCoordinates"))


@both_languages
def test_an_audit_that_leaves_a_block_short_says_so_and_draws_more(visit, api, server):
    batch = analysed(api, {f"north/{n}.png": photo(YELLOW, shift=n) for n in range(20)})
    # With a seed, as one draw in fifty would take in all the later photos by itself.
    work = Path(server.args[server.args.index("--work") + 1])
    for source in draw_audit(next(work.rglob(f"{Path(batch).name}/**/run.json")).parent, 5, seed=0).photos:
        api.put(f"{batch}/item", params={"source": source}, json={"findings": [], "confirmed": True})
    for n in range(3):
        api.post(f"{batch}/files", params={"name": f"south/{n}.png"}, content=photo(RED, shift=n))
    api.post(f"{batch}/analysis")
    page = visit(address(batch, "/audit"))
    expect(page.locator("tbody tr")).to_contain_text([page.says("enough"), page.says("notEnough")])
    while waiting := set((sample := api.get(f"{batch}/audit").json())["photos"]) - set(sample["confirmed"]):
        api.put(f"{batch}/item", params={"source": waiting.pop()}, json={"findings": [], "confirmed": True})
    page.reload()
    page.click("[name=topUp]")
    expect(page.locator("tbody tr").last.locator("td").nth(3)).to_have_text("3")
