from pathlib import Path

import pytest
from support import GIBBERISH, read_rows, write_records


@pytest.fixture
def loop(run, example_file):
    """The same, in a folder that has essays.csv, scored.csv, queue.csv and a model."""
    essays = read_rows(example_file)
    extra = [essays[0] | {"id": name, "text": text, "score": ""} for name, text in (("junk", GIBBERISH), ("blank", ""))]
    write_records(Path("essays.csv"), essays + extra)
    run("score essays.csv --out scored.csv --audit-share 0.1 --save model")
    run("review scored.csv --out queue.csv")
    return run
