"""Whatever the manual points to is there."""

import re
import tomllib

import pytest
from manual import PAGES, ROOT, prose_of, sections, text_of


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def links(page):
    """The path and the anchor of each link within the repo."""
    for target in re.findall(r"\]\((.*?)\)", re.sub("`.*?`", "", prose_of(page))):
        if not target.startswith("https://"):
            path, _, anchor = target.partition("#")
            yield ((ROOT / page).parent / path if path else ROOT / page), anchor


@pytest.mark.parametrize("page", PAGES)
def test_each_link_resolves(page):
    for path, anchor in links(page):
        assert path.exists(), path
        assert not anchor or anchor in anchors(path), f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    linked = {path for path, _ in links("README.md")}
    assert set(ROOT.glob("docs/*.md")) - linked == set()


def test_the_source_names_only_pages_that_exist():
    for path in [*ROOT.glob("twfgen/**/*.py"), *ROOT.glob("tools/*.py")]:
        for page in re.findall(r"docs/\w+\.md(?!\.j2)", path.read_text("utf-8")):
            assert page in PAGES, path


def test_the_architecture_names_only_files_that_exist():
    paths = re.findall(r"`(\w+/[\w/.]*|\w+\.py)`", prose_of("docs/architecture.md"))
    assert len(paths) > 20
    homes = (ROOT, ROOT / "twfgen")
    assert [e for e in paths if not any((home / e).exists() for home in homes)] == []


def test_the_architecture_has_the_layers_in_their_order():
    [layers, *_] = tomllib.loads(text_of("pyproject.toml"))["tool"]["importlinter"][
        "contracts"
    ]
    enforced = [set(re.findall(r"\w+", each)) for each in reversed(layers["layers"])]
    cells = re.findall(r"^\| (`.*?) \|", sections("docs/architecture.md")[""], re.M)
    described = [set(re.findall(r"`(\w+)", cell)) for cell in cells]
    assert described == [each for each in enforced if each != {"__main__"}]
