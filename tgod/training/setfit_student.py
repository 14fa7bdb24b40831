"""SetFit (Tunstall et al., 2022), through its own package: a baseline that trains on the human scores alone."""

import importlib.util
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import PositiveInt

from teachers.base import HumanLabels, PseudoLabels
from tgod.errors import TgodError
from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.training.student import Learnt, Student
from tgod.views.pretrained import Pretrained


@dataclass(frozen=True)
class SetFitStudent(Student):
    """It is never saved, because its head is a pickle."""

    model: str
    batch_size: PositiveInt
    epochs: PositiveInt
    needs_teacher: ClassVar[bool] = False

    def source_used(self) -> str:
        if importlib.util.find_spec("setfit") is None:
            raise TgodError("SetFit needs its own package: install tgod with the setfit extra.")
        return Pretrained.find(self.model).name

    def prepare(self, essays: Essays, views: Mapping[str, np.ndarray], runtime: Runtime) -> _Prepared:
        return _Prepared(self, essays, runtime)


@dataclass(frozen=True)
class _Predictor:
    model: Any

    def levels(self, essays: Essays) -> np.ndarray:
        return np.asarray(self.model.predict(essays.texts, as_numpy=True, use_labels=False), int)


@dataclass(frozen=True)
class _Prepared:
    student: SetFitStudent
    essays: Essays
    runtime: Runtime

    def learn(self, pseudo: PseudoLabels, labels: HumanLabels, seed: int) -> Learnt:
        from datasets import Dataset
        from setfit import SetFitModel, Trainer, TrainingArguments

        model = SetFitModel.from_pretrained(self.student.model, device=str(self.runtime.device))
        examples = {"text": [self.essays.texts[row] for row in labels.rows], "label": labels.levels.tolist()}
        with tempfile.TemporaryDirectory() as scratch:
            arguments = TrainingArguments(
                output_dir=scratch,
                batch_size=self.student.batch_size,
                num_epochs=self.student.epochs,
                seed=seed % 2**32,
                save_strategy="no",
                report_to="none",  # by default it logs to every tracker that is installed, with sample texts
                show_progress_bar=False,
            )
            Trainer(model=model, args=arguments, train_dataset=Dataset.from_dict(examples)).train()
        predictor = _Predictor(model)
        return Learnt(predictor, predictor.levels(self.essays), [])
