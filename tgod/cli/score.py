"""`tgod score` with a fit."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tgod.cli.inputs import Inputs, Summary
from tgod.engine.manifest import check_destination
from tgod.engine.model_folder import save_models
from tgod.errors import TgodError
from tgod.files import check_report
from tgod.settings import Options
from tgod.tables.essay_file import EssayFile
from tgod.tables.layout import Layout
from tgod.tables.responses import Columns
from tgod.tables.scored_table import scored_table
from tgod.tables.table import read_table

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outputs:
    table: Path
    report: Path | None
    groups: Sequence[str]  # columns to break the report down by

    def check(self, file: EssayFile, *other_inputs: Path | None) -> None:
        if not file.layout:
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


def fit_and_score(file: EssayFile, inputs: Inputs, options: Options, outputs: Outputs, save: Path | None) -> None:
    out = inputs.output(outputs.table, file, Path(options.glove) if options.glove else None)
    outputs.check(file, *inputs.materials.files)
    if save:
        check_destination(save, outputs.table, outputs.report)
    setup, review = options.compose(file.remembered.options)
    inputs.materials.check_judge(setup)
    project = inputs.project(file, review, training=True)
    out.will_hold(file, project)
    out.check()
    models = project.fit(setup, to_save=bool(save))
    if save:
        save_models(models, file.columns.prompt, save)
        log.info("Saved the model in %s", save)
    out.write(scored_table(file, project, results := project.results(), out.path))
    Summary().add(project, results.values()).log(out.path)
    outputs.write_report(file.columns)
