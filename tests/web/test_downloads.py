"""Downloads follow the page's language, and a report stands alone."""

import io
import re
import zipfile

from support.models import RED, paint
from support.page import analysed, photo
from support.videos import write_video


def test_a_downloaded_report_names_its_batch_and_has_no_link_to_a_file(client):
    batch = analysed(client, {"a.png": photo(RED), "cut.jpg": b"\xff\xd8\xff"}, name="North block")
    pages = [client.get(f"{batch}/results/report.html", params={"language": each}).text for each in ("en", "zh")]
    assert "What was found: North block" in pages[0] and "model grades" in pages[0]
    assert "检测结果：North block" in pages[1] and "文件已损坏" in pages[1]
    assert all(re.findall('href="(.*?)"', page) == ["#failed"] for page in pages)
    assert len({re.search('base64,[^"]*', page)[0] for page in pages}) == 2


def test_an_archive_in_chinese_has_its_own_pictures_and_the_same_tables(client):
    batch = analysed(client, {"a.png": photo(RED)})
    chinese, english = (
        zipfile.ZipFile(io.BytesIO(client.get(f"{batch}/results.zip", params={"language": each}).content))
        for each in ("zh", "en")
    )
    assert sorted(chinese.namelist()) == sorted([*english.namelist(), ".language"])
    differing = {name for name in english.namelist() if chinese.read(name) != english.read(name)}
    assert differing == {"report.html", "pictures/a.png.jpg"}


def test_a_surveys_report_and_workbook_follow_the_pages_language(client):
    batch = analysed(client, {"a.png": photo(RED)}, name="North block")
    thresholds = [{"disease": "mosaic", "organ": "leaf", "threshold_pct": 5}]
    body = {"batches": [batch.rpartition("/")[2]], "thresholds": thresholds, "comment": "<Call me>", "language": "zh"}
    made = client.post("/api/surveys", json=body).json()
    assert (made["thresholds"][0]["verdict"], made["messages"][0]["code"]) == ("undecided", "notes.unaudited")

    def file(name, language):
        return client.get(f"/api/surveys/{made['id']}/{name}", params={"language": language})

    english, chinese = file("report.html", "en").text, file("report.html", "zh").text
    assert "from North block" in english and "&lt;Call me&gt;" in english and "您设定的防治指标" in chinese
    assert file("survey.xlsx", "en").content != file("survey.xlsx", "zh").content
    assert file("summary.csv", "en").content == file("summary.csv", "zh").content


def test_a_marked_video_is_drawn_again_in_chinese_and_the_stored_one_stays(client, tmp_path):
    write_video(tmp_path / "a.mp4", [paint((256, 192), [((40, 60, 200, 160), RED)])] * 8)
    batch = analysed(client, {"a.mp4": (tmp_path / "a.mp4").read_bytes()})
    address = f"{batch}/results/pictures/a.mp4/annotated.mp4"
    before, chinese, after = (client.get(address, params={"language": each}) for each in ("en", "zh", "en"))
    assert chinese.status_code == 200 and before.content == after.content != chinese.content
