"""Teaching through the page's API."""

import pytest
from support.models import GREEN, RED, YELLOW, teachable_model
from support.page import analysed, photo, settled, spotted_photos


@pytest.fixture(scope="module")
def models(models, tmp_path_factory):
    return [teachable_model(tmp_path_factory.mktemp("teachable") / "model"), *models]


def name(client, batch, source, disease):
    (finding,) = client.get(f"{batch}/item", params={"source": source}).json()["result"]["findings"]
    review = {"findings": [{"box": finding["box"], "organ": "leaf", "disease": disease}], "confirmed": True}
    client.put(f"{batch}/item", params={"source": source}, json=review).raise_for_status()


def test_a_batch_is_analysed_again_with_what_its_corrections_taught(start):
    client = start()
    batch = analysed(client, spotted_photos(YELLOW, 12))
    assert client.post(f"{batch}/teaching").json()["code"] == "nothing_reviewed"
    for item in client.get(f"{batch}/teaching").json()["suggested"][:8]:
        name(client, batch, item["result"]["source"], "yellow_spot")
    learned = client.post(f"{batch}/teaching").json()
    assert learned["model"] == learned["report"]["model"] == "taught-1"  # and never its path
    assert client.put(f"{batch}/model", json={"model": "grades"}).json()["code"] == "other_kind"

    client = start()
    state = client.get(f"{batch}/teaching").json()
    assert (state["last"], state["reviewed"], len(state["suggested"])) == (learned, 8, 4)
    client.put(f"{batch}/model", json={"model": "taught-1"}).raise_for_status()
    assert settled(client, batch)["state"] == "done"
    page = client.get(f"{batch}/items").json()
    assert (page["diseases"], page["shows"]["confirmed"]) == ({"yellow_spot": 12}, 8)
    assert client.post(f"{batch}/teaching").json()["model"] == "taught-2"


def test_a_worse_model_is_not_offered_unasked(client):
    batch = analysed(client, files := spotted_photos(RED, 30))
    for source in files:
        name(client, batch, source, "blight")
    learned = client.post(f"{batch}/teaching").json()
    assert learned["model"] is None and learned["report"]["assessment"]["worse"]
    assert "taught-1" not in [model["name"] for model in client.get("/api/about").json()["models"]]
    assert client.post(f"{batch}/teaching", json={"even_if_worse": True}).json()["model"] == "taught-1"


def test_a_model_with_one_stage_cannot_be_taught(client):
    batch = analysed(client, {"a.png": photo(GREEN)}, model="grades")
    assert not client.get(f"{batch}/teaching").json()["teachable"]
    assert client.post(f"{batch}/teaching").json()["code"] == "unteachable"
