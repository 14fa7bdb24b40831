"""`tgod score` with a fit."""

import logging
from pathlib import Path

from tgod.cli.inputs import Inputs, Summary
from tgod.cli.outputs import Outputs
from tgod.engine.manifest import check_destination
from tgod.engine.model_folder import save_models
from tgod.settings import Options
from tgod.tables.essay_file import EssayFile
from tgod.tables.scored_table import scored_table

log = logging.getLogger(__name__)


def fit_and_score(file: EssayFile, inputs: Inputs, options: Options, outputs: Outputs, save: Path | None) -> None:
    out = inputs.output(outputs.table, file, Path(options.glove) if options.glove else None, outputs.gradebook)
    outputs.check(file, *inputs.materials.files)
    if save:
        check_destination(save, outputs.table, outputs.report)
    setup, review = options.compose(file.remembered.options)
    project = inputs.project(file, review, training=True)
    if not (gradebook := outputs.find_gradebook(file, inputs.sheets)):
        out.will_hold(file, project)
        out.check()
    models = project.fit(setup, to_save=bool(save))
    if save:
        save_models(models, file.columns.prompt, save)
        log.info("Saved the model in %s", save)
    results = project.results()
    if gradebook:
        gradebook.add(project, results).write(out)
    else:
        out.write(scored_table(file, project, results, out.path))
    Summary().add(project, results.values()).log(None if gradebook else out.path)
    outputs.write_report(file.columns)
