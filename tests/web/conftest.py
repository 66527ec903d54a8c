from contextlib import ExitStack, closing

import pytest
from starlette.testclient import TestClient
from support.models import colour_model

from pomoscope.web.access import Access
from pomoscope.web.app import create_app
from pomoscope.web.desk import Desk


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """`grades` grades mosaic by colour. `areas` measures rust and draws masks."""
    folder = tmp_path_factory.mktemp("models")
    return [colour_model(folder / "a", name="grades"), colour_model(folder / "b", name="areas", examiner=True)]


@pytest.fixture
def start(tmp_path, models):
    """Starts the API in this process, after stopping the one before."""
    with ExitStack() as running:

        def start(work="work", token=None, **options):
            running.close()
            desk = running.enter_context(closing(Desk(tmp_path / work, models, **options)))
            app = create_app(desk, Access(8765, token))
            return running.enter_context(TestClient(app, base_url="http://127.0.0.1:8765"))

        yield start


@pytest.fixture
def client(start):
    return start()
