"""ELMo's bidirectional language model (Peters et al., 2018), frozen, on weights under their official names."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

SENTENCE_START, SENTENCE_END, WORD_START, WORD_END, FILLER = range(256, 261)


class Elmo(nn.Module):
    def __init__(self, weights: Mapping[str, Tensor], options: Mapping[str, Any]) -> None:
        super().__init__()
        self.characters, self.lstm = options["char_cnn"], options["lstm"]
        for name, weight in weights.items():
            self.register_buffer(name, weight)

    def tokens(self, words: Sequence[str]) -> Tensor:
        """(2 + words, D): the vectors of the sentence start, the sentence end and each word, out of context."""
        width = self.characters["max_characters_per_token"]
        spellings = [[SENTENCE_START], [SENTENCE_END], *(word.encode(errors="ignore")[: width - 2] for word in words)]
        ids = [[WORD_START, *spelt, WORD_END, *[FILLER] * (width - 2 - len(spelt))] for spelt in spellings]
        table = self.get_buffer("char_embed")
        return torch.cat([self._spell(table[part]) for part in torch.tensor(ids, device=table.device).split(512)])

    def forward(self, tokens: Tensor, lengths: Tensor) -> Tensor:  # (B, T, D) padded on the right, (B,)
        """(layers + 1, B, T, 2D). The state starts from zero, so that no sentence affects another."""
        places = torch.arange(tokens.shape[1], device=tokens.device)
        mirror = (lengths[:, None] - 1 - places).clamp(min=0)[..., None].expand_as(tokens)
        forwards = self._direction(0, tokens)
        backwards = [layer.gather(1, mirror) for layer in self._direction(1, tokens.gather(1, mirror))]
        return torch.cat([torch.stack(forwards), torch.stack(backwards)], dim=-1)

    def _spell(self, letters: Tensor) -> Tensor:  # (words, width, E) -> (words, D)
        weight = self.get_buffer
        peaks = [
            functional.conv1d(letters.mT, weight(f"CNN/W_cnn_{i}")[0].permute(2, 1, 0), weight(f"CNN/b_cnn_{i}"))
            for i in range(len(self.characters["filters"]))
        ]
        vectors = getattr(torch, self.characters["activation"])(torch.cat([peak.amax(dim=2) for peak in peaks], 1))
        for name in (f"CNN_high_{i}" for i in range(self.characters["n_highway"])):
            # Despite its name, the carry gate weighs the transformed value.
            gate = torch.addmm(weight(f"{name}/b_carry"), vectors, weight(f"{name}/W_carry")).sigmoid()
            transformed = torch.addmm(weight(f"{name}/b_transform"), vectors, weight(f"{name}/W_transform")).relu()
            vectors = vectors.lerp(transformed, gate)
        return torch.addmm(weight("CNN_proj/b_proj"), vectors, weight("CNN_proj/W_proj"))

    def _direction(self, direction: int, tokens: Tensor) -> list[Tensor]:
        layers = [tokens]
        for depth in range(self.lstm["n_layers"]):
            states = self._lstm(f"RNN_{direction}/RNN/MultiRNNCell/Cell{depth}/LSTMCell", layers[-1])
            layers.append(states + layers[-1] if depth and self.lstm["use_skip_connections"] else states)
        return layers

    def _lstm(self, name: str, inputs: Tensor) -> Tensor:
        """Written out, because `nn.LSTM` can clip neither its cell nor its projection."""
        projection, size = self.get_buffer(f"{name}/W_P_0"), inputs.shape[2]
        from_input, from_state = self.get_buffer(f"{name}/W_0").split([size, projection.shape[1]])
        cell, state = (inputs.new_zeros(len(inputs), width) for width in projection.shape)
        cell_limit, state_limit = self.lstm["cell_clip"], self.lstm["proj_clip"]
        states = []
        for driven in (inputs @ from_input + self.get_buffer(f"{name}/B")).unbind(1):
            admit, candidate, keep, emit = torch.addmm(driven, state, from_state).chunk(4, dim=1)
            cell = ((keep + 1).sigmoid() * cell + admit.sigmoid() * candidate.tanh()).clamp(-cell_limit, cell_limit)
            state = ((emit.sigmoid() * cell.tanh()) @ projection).clamp(-state_limit, state_limit)
            states.append(state)
        return torch.stack(states, dim=1)
