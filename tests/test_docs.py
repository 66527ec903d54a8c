"""The manual's commands are ones that the program accepts, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from pomoscope.cli.app import build_app
from recipes import manual

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md"), *ROOT.glob("recipes/**/*.md")]
COMMANDS = sorted(
    {line for page in PAGES for line in re.findall(r"^ *pomoscope ([^#>\n]+)", page.read_text("utf-8"), re.M)}
)


@pytest.mark.parametrize("line", COMMANDS)
def test_commands_parse(line):
    command, words = typer.main.get_command(build_app()), shlex.split(line)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    assert not command.make_context("pomoscope", words).args


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], path


def test_the_page_of_models_states_what_their_cards_do():
    assert manual.PAGE.read_text("utf-8") == manual.render(), "Run python -m recipes.manual"
