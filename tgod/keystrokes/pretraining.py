"""Fitting a pretrained encoder to masked text: a tokenizer for runs of the mask, and masked-language pretraining."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader

from students.transformer import run_backbone
from tgod.keystrokes.features import RUNS
from tgod.runtime import Runtime
from tgod.training.loop import pretrain
from tgod.views.chunks import Chunker

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
LEAST_USES = 3
MASKED_SHARE, MASKED_BATCH = 0.15, 16

log = logging.getLogger(__name__)


def with_own_tokenizer(backbone: Any, chunker: Chunker, texts: Sequence[str]) -> Chunker:
    """One token for each length of word, where a pretrained tokenizer spends several. The backbone changes too."""
    from tokenizers import Regex, Tokenizer, models, pre_tokenizers, processors

    uses = Counter(run for text in texts for run in re.findall(RUNS, text))
    tokens = SPECIAL + sorted(run for run, count in uses.items() if count >= LEAST_USES)
    tokenizer = Tokenizer(models.WordLevel({token: number for number, token in enumerate(tokens)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(RUNS), "removed", invert=True)
    tokenizer.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", special_tokens=[("[CLS]", 2), ("[SEP]", 3)]
    )

    # Each token starts from the mean of its old pieces, with noise, since the pieces of all words are alike.
    old = backbone.get_input_embeddings().weight.detach()
    pieces = (chunker.tokenizer.encode(token, add_special_tokens=False).ids or [chunker.padding] for token in tokens)
    vectors = torch.stack([old[ids].mean(dim=0) for ids in pieces])
    backbone.set_input_embeddings(
        torch.nn.Embedding.from_pretrained(vectors + old.std() * torch.randn_like(vectors) / 2, freeze=False)
    )
    backbone.config.vocab_size = len(tokens)
    # Some families count positions from the padding's id, so it keeps its number.
    backbone.config.pad_token_id = padding = chunker.padding if chunker.padding < len(SPECIAL) else 0
    return Chunker(tokenizer, chunker.window, padding)


def learn_masked_language(
    backbone: Any, chunker: Chunker, texts: Sequence[str], epochs: int, learning_rate: float, runtime: Runtime
) -> None:
    """Train the backbone in place to restore hidden tokens."""
    chunks = [chunk.ids for essay in chunker.split(texts) for chunk in essay]
    # Masked text uses few of the vocabulary's tokens, and the output layer needs only those.
    used = np.unique(np.concatenate(chunks))
    mask = next(
        (found for name in ("[MASK]", "<mask>") if (found := chunker.tokenizer.token_to_id(name))), chunker.padding
    )

    def batch(rows: list[np.ndarray]) -> dict[str, torch.Tensor]:
        ids = torch.nn.utils.rnn.pad_sequence([torch.as_tensor(row).long() for row in rows], True, -1)
        hidden = (torch.rand(ids.shape) < MASKED_SHARE) & (ids >= 0)
        shown = ids.masked_fill(hidden, mask).masked_fill(ids < 0, chunker.padding)
        targets = torch.searchsorted(torch.as_tensor(used).long(), ids[hidden])
        return {"ids": shown, "mask": (ids >= 0).long(), "hidden": hidden, "targets": targets}

    # Chunks of like length go together, so that little of the work is padding.
    order = np.argsort(list(map(len, chunks)), kind="stable")
    groups: Any = [
        [chunks[row] for row in order[start : start + MASKED_BATCH]] for start in range(0, len(order), MASKED_BATCH)
    ]
    batches = DataLoader(groups, batch_size=None, shuffle=True, collate_fn=batch)
    losses = pretrain(_Restorer(backbone, len(used)), batches, epochs, learning_rate, runtime)
    tenth = max(1, len(losses) // 10)
    log.info("Masked-language loss: %.2f at first, and %.2f at last", np.mean(losses[:tenth]), np.mean(losses[-tenth:]))
    backbone.cpu().eval()


class _Restorer(torch.nn.Module):
    def __init__(self, backbone: Any, tokens: int) -> None:
        super().__init__()
        self.backbone, self.guess = backbone, torch.nn.Linear(backbone.config.hidden_size, tokens)

    def forward(
        self, ids: torch.Tensor, mask: torch.Tensor, hidden: torch.Tensor, targets: torch.Tensor
    ) -> torch.Tensor:
        guesses = self.guess(run_backbone(self.backbone, ids, mask).last_hidden_state[hidden]).float()
        right = torch.arange(guesses.shape[1], device=ids.device) == targets[:, None]
        return -(guesses.log_softmax(dim=1) * right).sum() / max(1, len(targets))
