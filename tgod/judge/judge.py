"""Asking a judge about a cohort: within a budget, and never twice about the same text."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from tgod.errors import TgodError
from tgod.judge.question import Question
from tgod.runtime import Runtime, explaining_full_gpu
from tgod.text.essays import is_scorable, text_key
from tgod.views.pretrained import Pretrained

if TYPE_CHECKING:
    from tgod.judge.local import LocalModel
    from tgod.judge.server import Server

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Judge:
    model: str
    url: str | None  # None runs the model on this machine
    budget: PositiveInt | None  # the most responses that it reads, for each prompt and trait
    concurrency: PositiveInt
    timeout: PositiveFloat
    retries: NonNegativeInt
    request: dict[str, Any]  # further fields of each request to a server

    def source_used(self) -> str:
        from tgod.judge.server import origin

        return f"{self.model} at {origin(self.url)}" if self.url else Pretrained.find(self.model).name

    @explaining_full_gpu()
    def scores(self, question: Question, texts: Sequence[str], runtime: Runtime) -> np.ndarray:
        """NaN for a text that it did not read, or gave no score."""
        # The keys are hashes, so this is a random sample, and the same one at every refit.
        chosen = sorted(set(filter(is_scorable, texts)), key=lambda text: (text_key(text), text))[: self.budget]
        source = self.source_used()
        if self.url:
            log.warning("Sending the text of up to %d responses, with the task, to the judge %s.", len(chosen), source)

        def read(part: list[str], advance: Callable[[int], object]) -> np.ndarray:
            found = list(map(question.score_in, reader.replies(list(map(question.messages, part)), question)))
            advance(len(part))
            return np.array(found)[:, None]

        reader = self._reader(runtime)
        how = [self.url, self.request] if self.url else str(runtime.dtype)
        key = ["judge", source, how, question.messages(""), sorted(question.examples)]
        found = runtime.cache.per_text(key, chosen, read, "Asking the judge", reader.batch_size)[:, 0]
        if np.isnan(found).all():
            unreadable = f"gave no score on the scale {question.scale}: check the model, the rubric and judge.request"
            raise TgodError(f"The judge {source} {reader.fault or unreadable}.")
        if missing := np.isnan(found).sum():
            log.warning("The judge gave no score to %d of %d responses. The next run asks again.", missing, len(found))
        by_text = dict(zip(chosen, found, strict=True))
        return np.array([by_text.get(text, np.nan) for text in texts])

    def _reader(self, runtime: Runtime) -> Server | LocalModel:
        if self.url:
            from tgod.judge.server import Server

            request = {name: own for name, own in self.request.items() if own is not None} | {"model": self.model}
            return Server(self.url, request, self.concurrency, self.timeout, self.retries)
        from tgod.judge.local import LocalModel

        return runtime.networks.setdefault(self.model, LocalModel(Pretrained.find(self.model), runtime))
