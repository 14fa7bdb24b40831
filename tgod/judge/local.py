"""A judge that runs on this machine, from Hugging Face."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import torch

from tgod.errors import TgodError
from tgod.judge.question import Messages, Question, Reply
from tgod.runtime import Runtime
from tgod.views.pretrained import Pretrained

TOKENS_PER_BATCH = {"cpu": 1024, "cuda": 16384}


class LocalModel:
    batch_size, fault = 64, ""  # answers are saved after each batch, so that a killed run loses few

    def __init__(self, pretrained: Pretrained, runtime: Runtime) -> None:
        self.pretrained, self.dtype, self.device = pretrained, runtime.dtype, runtime.device

    @cached_property
    def model(self) -> Any:
        """Not loaded where every answer is in the cache."""
        return self.pretrained.backbone(self.dtype, head="CausalLM").to(self.device)

    @cached_property
    def tokenizer(self) -> Any:
        if not (tokenizer := self.pretrained.tokenizer()).chat_template:
            raise TgodError(f"{self.pretrained.name} has no chat template. Choose a model that follows instructions.")
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return tokenizer

    def replies(self, conversations: Sequence[Messages], question: Question) -> Iterator[Reply]:
        """It may write only a score of the scale. A conversation that is too long for it gets an empty reply."""
        prompts = [self._tokens(messages) for messages in conversations]
        answers = [self.tokenizer.encode(label, add_special_tokens=False) for label in question.labels]
        room = getattr(self.model.config, "max_position_embeddings", torch.inf) - max(map(len, answers)) - 1
        waiting = sorted((row for row, own in enumerate(prompts) if len(own) <= room), key=lambda r: -len(prompts[r]))
        found: dict[int, Reply] = {}
        while waiting:
            size = max(1, TOKENS_PER_BATCH[self.device.type] // len(prompts[waiting[0]]))
            batch, waiting = waiting[:size], waiting[size:]
            found.update(zip(batch, self._generate([prompts[row] for row in batch], answers), strict=True))
        return (found.get(row, []) for row in range(len(prompts)))

    def _tokens(self, messages: Messages) -> list[int]:
        # Some chat templates have no system role.
        system, first, *rest = messages
        merged = [first | {"content": f"{system['content']}\n\n{first['content']}"}, *rest]
        options = {"add_generation_prompt": True, "enable_thinking": False, "return_dict": False}
        return self.tokenizer.apply_chat_template(merged, **options)

    @torch.inference_mode()
    def _generate(self, prompts: list[list[int]], answers: list[list[int]]) -> Iterator[Reply]:
        inputs = self.tokenizer.pad({"input_ids": prompts}, padding_side="left", return_tensors="pt").to(self.device)
        start, end = inputs.input_ids.shape[1], self.tokenizer.eos_token_id

        def allowed(_: int, ids: torch.Tensor) -> list[int]:
            said = ids[start:].tolist()
            return [[*own, end][len(said)] for own in answers if own[: len(said)] == said] or [end]

        output: Any = self.model.generate(
            **inputs,
            max_new_tokens=max(map(len, answers)),
            do_sample=False,
            prefix_allowed_tokens_fn=allowed,
            pad_token_id=end,
            return_dict_in_generate=True,
            output_logits=True,
        )
        options = sorted({token for own in answers for token in own})
        logits = torch.stack(output.logits, dim=1)[..., options].float().log_softmax(dim=-1).tolist()
        names = dict(zip(options, self.tokenizer.batch_decode([[token] for token in options]), strict=True))
        for tokens, steps in zip(output.sequences[:, start:].tolist(), logits, strict=True):
            pairs = zip(tokens, steps, strict=True)
            yield [(names[t], dict(zip(names.values(), step, strict=True))) for t, step in pairs if t in names]
