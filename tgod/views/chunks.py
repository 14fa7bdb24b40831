"""Cutting essays into chunks that fit a transformer, and packing the chunks into blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from students.transformer import Block
from tgod.text.tokens import sentence_texts

LENGTH_STEP = 32
SAMPLED_PASSAGES, LONG_SENTENCE = 3, 48
TOKENS_PER_BLOCK = {"cpu": 1024, "cuda": 8192}
TOKENS_PER_THREAD = 256  # their states stay in one core's cache


@dataclass(frozen=True, eq=False)
class Chunk:
    ids: np.ndarray
    length: int  # once padded


class Chunker:
    def __init__(self, tokenizer: Any, window: int, padding: int) -> None:
        """`tokenizer` is a `tokenizers.Tokenizer`."""
        tokenizer.no_truncation()  # some ship with a limit of 128 tokens switched on
        tokenizer.no_padding()
        self.tokenizer, self.window, self.padding = tokenizer, window, padding
        probe = tokenizer.encode("a")
        text = [position for position, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        self._prefix, self._suffix = probe.ids[: text[0]], probe.ids[text[-1] + 1 :]

    def split(self, texts: Sequence[str], truncate: bool = False) -> list[list[Chunk]]:
        """Each text as chunks of about equal length that hold every token, or else as its first window."""
        # Every chunk gets some padding: a block with none would take another attention kernel.
        room = self.window - len(self._prefix) - len(self._suffix) - 1
        essays = []
        for start in range(0, len(texts), 256):
            for encoding in self.tokenizer.encode_batch_fast(texts[start : start + 256], add_special_tokens=False):
                parts = np.array_split(encoding.ids, max(1, -(-len(encoding) // room)))
                essays.append([self.chunk(part) for part in ([encoding.ids[: room + 1]] if truncate else parts)])
        return essays

    def sample(self, text: str, least: int, most: int, share: float) -> Chunk:
        """Whole sentences from the start, middle and end, so that every part of a long text counts."""
        sentences = [" " * bool(at) + own for at, own in enumerate(sentence_texts(" ".join(text.split())))]
        encodings = self.tokenizer.encode_batch_fast(sentences, add_special_tokens=False)
        pieces = [own.ids[at : at + LONG_SENTENCE] for own in encodings for at in range(0, len(own), LONG_SENTENCE)]
        total = sum(map(len, pieces))
        wanted, kept, position = min(max(least, share * total), most), list[int](), 0
        for piece in pieces:
            allowed = wanted * (position * SAMPLED_PASSAGES // total + 1) / SAMPLED_PASSAGES
            if total <= wanted or len(kept) + len(piece) / 2 <= allowed:
                kept += piece
            position += len(piece)
        return self.chunk(kept[: self.window - len(self.special) - 1])

    def pair(self, first: str, second: str) -> Chunk:
        """Two texts as one input. The second may take up to half of the window, or what the first leaves."""
        one, other = self.tokenizer.encode_batch_fast([first, second], add_special_tokens=False)
        room = self.window - self.tokenizer.num_special_tokens_to_add(is_pair=True) - 1
        other.truncate(max(room // 2, room - len(one)))
        one.truncate(room - len(other))
        return self._padded(np.array(self.tokenizer.post_process(one, other).ids))

    @property
    def special(self) -> list[int]:
        """The tokens that stand around each chunk."""
        return [*self._prefix, *self._suffix]

    def blocks(
        self, essays: Sequence[list[Chunk]], device: torch.device, fixed_shapes: bool, padded: bool = True
    ) -> Iterator[tuple[Block, list[Chunk]]]:
        """Pack chunks of similar length together, longest first.

        In half precision, rounding depends on a block's shape. With `fixed_shapes`, that shape depends
        only on the chunk's own length, so an essay's result does not depend on the other essays.
        """
        owned = [(owner, chunk) for owner, chunks in enumerate(essays) for chunk in chunks]
        if not padded:
            owned = [(owner, Chunk(chunk.ids, len(chunk.ids))) for owner, chunk in owned]
        owned.sort(key=lambda pair: -pair[1].length)
        start = 0
        while start < len(owned):
            length = owned[start][1].length
            capacity = max(1, (TOKENS_PER_BLOCK[device.type] if padded else TOKENS_PER_THREAD) // length)
            members = owned[start : start + capacity]
            if fixed_shapes:
                members = [(owner, chunk) for owner, chunk in members if chunk.length == length]
            start += len(members)
            chunks = [chunk for _, chunk in members]
            rows = chunks + [chunks[0]] * (capacity - len(chunks) if fixed_shapes and padded else 0)
            mask = np.arange(length) < np.array([len(chunk.ids) for chunk in rows])[:, None]
            ids = np.full(mask.shape, self.padding)
            ids[mask] = np.concatenate([chunk.ids for chunk in rows])
            arrays = (ids, mask, [owner for owner, _ in members])
            yield Block(*(torch.as_tensor(array, dtype=torch.long, device=device) for array in arrays)), chunks

    def chunk(self, tokens: np.ndarray | list[int]) -> Chunk:
        return self._padded(np.concatenate([self._prefix, tokens, self._suffix]))

    def _padded(self, ids: np.ndarray) -> Chunk:
        return Chunk(ids.astype(np.int32), min(self.window, (len(ids) // LENGTH_STEP + 1) * LENGTH_STEP))
