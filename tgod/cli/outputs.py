"""What a command is asked to write."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tgod.errors import TgodError
from tgod.files import check_report
from tgod.tables.essay_file import EssayFile
from tgod.tables.gradebook import Gradebook
from tgod.tables.layout import Layout
from tgod.tables.responses import Columns
from tgod.tables.table import read_table


@dataclass(frozen=True)
class Outputs:
    table: Path
    report: Path | None = None
    groups: Sequence[str] = ()  # columns to break the report down by
    into: Sequence[str] = ()  # with these, the table is a copy of the user's gradebook
    gradebook: Path | None = None

    def __post_init__(self) -> None:
        if self.gradebook and not self.into:
            raise TgodError("Name the gradebook's column.", "into")
        if self.into and self.report:
            raise TgodError("--report describes tgod's own table, which --into does not write. Drop one of them.")

    def find_gradebook(self, file: EssayFile, sheets: Sequence[Path] = ()) -> Gradebook | None:
        return Gradebook.find(file, self.into, self.gradebook, sheets) if self.into else None

    def check(self, file: EssayFile, *other_inputs: Path | None) -> None:
        if not (file.layout or self.into):
            Layout.new(file.table, file.columns.predicted, file.columns.traits)
        if self.report:
            check_report(self.report, file.table.path, *other_inputs)
            if self.report.resolve() == self.table.resolve():
                raise TgodError("--report and --out name the same file. Choose two names.")
        for group in self.groups:
            file.table.column(group)

    def write_report(self, columns: Columns, warnings: Sequence[str] = ()) -> None:
        if self.report:
            from tgod.evaluation.report import write_report
            from tgod.tables.samples import own_samples

            samples = own_samples(read_table(self.table, columns.text), columns.predicted, columns.text, self.groups)
            write_report(samples, self.table.name, self.report, warnings)
