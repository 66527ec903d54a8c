import numpy as np
from support.videos import row_of_leaves, walk_past

from pomoscope.media.jpeg import to_jpeg
from pomoscope.web.routes import frames


def opened(client, **settings):
    return f"/api/sequences/{client.post('/api/sequences', params=settings).raise_for_status().json()['id']}"


def test_a_sequence_is_tracked_and_each_leaf_is_completed_once(client):
    sequence, replies = opened(client, model="areas"), []
    for index, view in enumerate(walk_past(row_of_leaves(12), 30)):
        replies.append(client.post(f"{sequence}/frames?time_s={index / 4}", content=to_jpeg(view, 95)).json())
    assert [reply["result"]["frame"] for reply in replies] == list(range(30))
    early = [result for reply in replies for result in reply["completed"]]
    tracks = [result["findings"][0]["track"] for result in early + client.delete(sequence).json()["completed"]]
    assert early and len(tracks) == len(set(tracks)) == 12
    assert client.delete(sequence).json()["code"] == "no_sequence"


def test_a_blind_camera_is_told_apart_and_a_bad_frame_spoils_nothing(client):
    black, address = to_jpeg(np.zeros((90, 120, 3), np.uint8), 90), f"{opened(client)}/frames"
    assert client.post("/api/analyse", content=black).json()["unassessed"] == "dark"
    assert client.post(f"{address}?time_s=5", content=black).json()["result"]["unassessed"] == "dark"
    for query, content in (("time_s=6", b"text"), ("time_s=4", black), ("time_s=nan", black), ("", black)):
        assert client.post(f"{address}?{query}", content=content).status_code == 400
    assert client.post(f"{address}?time_s=6", content=black).json()["result"]["frame"] == 1


def test_only_an_idle_sequence_gives_way(client, monkeypatch):
    monkeypatch.setattr(frames, "MOST_SEQUENCES", 2)
    first, second = opened(client), opened(client)
    assert client.post("/api/sequences").status_code == 429
    monkeypatch.setattr(frames, "IDLE_S", 0)
    opened(client)
    assert (client.delete(first).status_code, client.delete(second).status_code) == (404, 200)
