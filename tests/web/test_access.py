"""The headers here are only words in requests to the API in this process. Nothing connects anywhere."""

import cv2
import numpy as np
import pytest

from pomoscope.web.access import Access


@pytest.mark.parametrize("host", ["localhost:8765", "127.0.0.1:9000", "[::1]:8765", "LOCALHOST"])
def test_loopback_names_are_served(client, host):
    assert client.get("/api/about", headers={"host": host}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.test:8765"},
        {"host": "localhost.other.test"},
        {"host": "127.0.0.1.other.test:8765"},
        {"host": "192.0.2.7:8765"},
        {"host": ""},
        {"origin": "http://other.test"},
        {"origin": "http://127.0.0.1:9999"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_other_sites_can_neither_read_nor_write(client, headers):
    assert client.get("/api/batches", headers=headers).status_code == 403
    assert client.post("/api/batches", headers=headers).status_code == 403
    assert client.get("/api/batches").json() == []


def test_a_link_from_elsewhere_opens_the_page_but_cannot_frame_it(client):
    reply = client.get("/", headers={"sec-fetch-site": "cross-site"})
    assert reply.status_code == 200
    assert "frame-ancestors 'none'" in reply.headers["content-security-policy"]


def test_a_token_is_needed_for_everything(start):
    client = start(token="secret")
    for path in ("/", "/?token=wrong", "/?token=秘密", "/static/main.js", "/openapi.json", "/api/about?token=secret"):
        assert client.get(path).status_code == 401
    assert client.get("/api/about", headers={"authorization": "Bearer wrong"}).status_code == 401
    good = {"authorization": "Bearer secret"}
    assert client.get("/api/about", headers=good | {"host": "192.0.2.7:8765"}).status_code == 200
    assert client.get("/api/about", headers=good | {"host": "other.test"}).status_code == 403


def test_the_token_moves_from_the_address_to_a_cookie(start):
    client = start(token="secret")
    reply = client.get("/?token=secret", follow_redirects=False)
    assert reply.headers["location"] == "/"
    assert "HttpOnly" in reply.headers["set-cookie"]
    assert client.get("/api/about").status_code == 200
    assert client.post("/api/batches", headers={"origin": "http://other.test"}).status_code == 403


def test_the_code_for_phones_holds_the_address(start, monkeypatch):
    assert start().get("/api/phone-code").status_code == 404
    monkeypatch.setattr(Access, "phone_urls", lambda self: [self.url("192.0.2.7")])
    png = start(token="secret").get("/api/phone-code", headers={"authorization": "Bearer secret"}).content
    code = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert cv2.QRCodeDetector().detectAndDecode(code)[0] == "http://192.0.2.7:8765/?token=secret"
