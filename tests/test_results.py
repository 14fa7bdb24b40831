import write_comparisons
from results_page import DOCS, filled


def test_the_comparisons_in_the_docs_are_those_of_the_kept_metrics():
    page = (DOCS / "results.md").read_text(encoding="utf-8")
    assert filled(page, write_comparisons.tables()) == page
