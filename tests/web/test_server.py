"""The real command, in a process of its own."""

import random
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx
import psutil
import pytest
from support.models import GREEN, RED, YELLOW
from support.page import analysed, connect, photo, serving

from pomoscope.errors import PomoscopeError
from pomoscope.web.server import serve

GRADES = {GREEN: "healthy", YELLOW: "light", RED: "severe"}


def test_twenty_clients_get_their_own_answers(tmp_path, models):
    with serving(tmp_path, "--model", models[0]) as server, connect(server) as client:
        process = psutil.Process(server.pid)
        assert {each.laddr.ip for each in process.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
        analysed(client, {"a.png": photo(GREEN)})
        before, peaks = process.memory_info().rss, []

        def visit(number):
            colours = random.Random(number).choices(list(GRADES), k=3)
            content = photo(*colours, shift=number) + bytes(10 << 20)  # 400 MB in all, were they held
            live = client.post("/api/analyse", content=content).json()
            peaks.append(process.memory_info().rss)
            (item,) = client.get(f"{analysed(client, {'a.png': content})}/items").json()["items"]
            return [[f["grade"] for f in each["findings"]] for each in (live, item["result"])], colours

        with ThreadPoolExecutor(20) as clients:
            for answers, colours in clients.map(visit, range(20)):
                assert answers == [[GRADES[colour] for colour in colours]] * 2
        assert max(peaks) - before < 150 << 20
    assert server.returncode == 0


def test_a_kill_during_review_loses_nothing_that_was_saved(tmp_path, models):
    key, saved = {"source": "a.png"}, None
    with serving(tmp_path, "--model", models[0]) as server, connect(server) as client:
        batch = analysed(client, {"a.png": photo(GREEN)})
        with suppress(httpx.TransportError):
            for number in count():
                edit = {"box": [0, 0, 9, 9], "disease": str(number)}
                client.put(f"{batch}/item", params=key, json={"findings": [edit]}).raise_for_status()
                saved = number
                if number == 0:
                    threading.Timer(0.2, server.kill).start()
    with serving(tmp_path, "--model", models[0], "--network") as server, connect(server) as client:
        assert client.get(batch).status_code == 401 and len(server.token) >= 20
        client.get(server.url)
        (finding,) = client.get(f"{batch}/item", params=key).json()["result"]["findings"]
        assert int(finding["disease"]) in (saved, saved + 1)


def test_a_busy_port_names_the_remedy(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(PomoscopeError, match="--port"):
        serve(tmp_path, port=busy.getsockname()[1])
