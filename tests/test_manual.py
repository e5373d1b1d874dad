import re
from pathlib import Path

import pytest

from scripts.references import references

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def test_the_references_are_not_stale(warehouse):
    stale = [path for path, text in references(warehouse).items() if (ROOT / path).read_text() != text]
    assert not stale, "run `make generate`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_path_and_test_that_a_page_names_exists(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (path, anchor)
    for path in re.findall(r"`((?:mhmodels|dbt_project|tests|dags)/[\w/.]*|\w+/[\w/]+\.py)`", text):
        assert any((ROOT / folder / path).exists() for folder in ("", "mhmodels", "tests")), path
    tests = "".join(file.read_text() for file in ROOT.glob("tests/**/test_*.py"))
    assert [name for name in re.findall(r"`(test_\w+)`", text) if f"def {name}(" not in tests] == []
