"""Running a frozen transformer over texts, as fast as the hardware allows."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from students.transformer import Block
from tgod.runtime import Runtime
from tgod.views.chunks import Chunk, Chunker
from tgod.views.quantised import CALIBRATION_TEXT, quantise


class LastStates(nn.Module):
    def __init__(self, backbone: Any, embeddings: bool = False, first_token: bool = False) -> None:
        """With `first_token`, its state stands at every token, so that it is also their mean."""
        super().__init__()
        self.backbone, self.embeddings, self.first_token = backbone, embeddings, first_token

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        outputs = self.backbone(input_ids=ids, attention_mask=mask, output_hidden_states=self.embeddings)
        states = outputs.hidden_states[0] if self.embeddings else outputs.last_hidden_state
        return states[:, :1].expand_as(states) if self.first_token else states


class FrozenNetwork:
    def __init__(self, network: nn.Module, chunker: Chunker, runtime: Runtime) -> None:
        """`network(ids, mask)` gives (chunks, tokens, D)."""
        self.network, self.chunker, self.runtime = network.eval().to(runtime.device), chunker, runtime
        if runtime.quantises:
            block, _ = next(chunker.blocks(chunker.split([CALIBRATION_TEXT], truncate=True), runtime.device, False))
            quantise(network, lambda: self._values(block))

    def totals(self, essays: Sequence[list[Chunk]], advance: Callable[[int], object]) -> np.ndarray:
        """(essays, D + 1): the sum over each essay's tokens, and their number. `advance` hears of essays done."""
        # Integers round alike in any block, so they need no padding to a fixed shape.
        blocks = self.chunker.blocks(essays, self.runtime.device, True, padded=not self.runtime.quantises)
        totals: dict[int, np.ndarray] = {}
        left = list(map(len, essays))
        with self._workers() as each:
            for owners, sums in each(self._sums, (block for block, _ in blocks)):
                for owner, chunk in zip(owners, sums, strict=True):
                    totals[owner] = totals.get(owner, 0) + chunk
                    left[owner] -= 1
                    advance(int(not left[owner]))
        return np.stack([totals[owner] for owner in range(len(essays))])

    @torch.inference_mode()
    def _values(self, block: Block) -> Tensor:
        return self.network(block.ids, block.mask)

    def _sums(self, block: Block) -> tuple[list[int], np.ndarray]:
        values = nn.functional.pad(self._values(block).float(), (0, 1), value=1)
        return block.owners.tolist(), (values * block.mask[..., None]).sum(dim=1)[: len(block.owners)].cpu().numpy()

    @contextmanager
    def _workers(self) -> Iterator[Any]:
        """The thread pools of torch and ONNX Runtime would fight over the cores, so each core gets whole blocks."""
        if not self.runtime.quantises:
            yield map
            return
        threads = torch.get_num_threads()
        pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
        try:
            yield pool.map
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(threads)
