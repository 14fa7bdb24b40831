"""Asking a judge about a cohort: within a budget, and never twice about the same text."""

import functools
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from tgod.errors import TgodError
from tgod.judge.question import Messages, Question, Reply
from tgod.runtime import Runtime, explaining_full_gpu
from tgod.text.essays import is_scorable, text_key
from tgod.views.pretrained import Pretrained

# Answers are saved after so many, so that a killed run loses few.
REQUESTS_PER_THREAD, LOCAL_BATCH = 4, 64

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
            found = list(map(question.score_in, ask(list(map(question.messages, part)))))
            advance(len(part))
            return np.array(found)[:, None]

        ask = self._asking(question, runtime)
        how = [self.url, self.request] if self.url else str(runtime.dtype)
        key = ["judge", source, how, question.messages(""), sorted(question.examples)]
        size = REQUESTS_PER_THREAD * self.concurrency if self.url else LOCAL_BATCH
        found = runtime.cache.per_text(key, chosen, read, "Asking the judge", size)[:, 0]
        if np.isnan(found).all():
            raise TgodError(f"The judge {source} gave no score from {question.scale}. Check the model and the rubric.")
        if missing := np.isnan(found).sum():
            log.warning("The judge gave no score to %d of %d responses. The next run asks again.", missing, len(found))
        by_text = dict(zip(chosen, found, strict=True))
        return np.array([by_text.get(text, np.nan) for text in texts])

    def _asking(self, question: Question, runtime: Runtime) -> Callable[[Sequence[Messages]], Iterator[Reply]]:
        if not self.url:
            return functools.partial(self._ask_here, question, runtime)
        from tgod.judge.server import Server

        request = {name: value for name, value in self.request.items() if value is not None} | {"model": self.model}
        return Server(self.url, request, self.concurrency, self.timeout, self.retries).replies

    def _ask_here(self, question: Question, runtime: Runtime, conversations: Sequence[Messages]) -> Iterator[Reply]:
        from tgod.judge.local import LocalModel

        if self.model not in runtime.networks:
            runtime.networks[self.model] = LocalModel(Pretrained.find(self.model), runtime)
        return runtime.networks[self.model].replies(conversations, question)
