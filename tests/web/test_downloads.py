"""Downloads follow the page's language, and a report stands alone."""

import io
import re
import zipfile

from support.models import RED
from support.page import analysed, photo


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
