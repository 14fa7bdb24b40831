import re

import write_comparisons
from results_page import DOCS, filled


def test_the_comparisons_in_the_docs_are_those_of_the_kept_metrics():
    for name, tables in write_comparisons.pages().items():
        page = (DOCS / name).read_text(encoding="utf-8")
        assert filled(page, tables) == page


def test_each_link_in_the_docs_leads_to_a_page_and_a_heading():
    for page in [*DOCS.glob("*.md"), DOCS.parent / "README.md", DOCS.parent / "CHANGELOG.md"]:
        for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8")) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", own).lower().replace(" ", "-") for own in headings], (page, anchor)
