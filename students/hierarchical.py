"""CNN-LSTM-Att and HA-LSTM: words are pooled into sentences, and sentences into an essay."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from students.attention import AttentionPooling, SelfAttention

PADDING = 0
Shape = tuple[int, int]


class SentenceBatch(NamedTuple):
    """Sentences come in groups of similar length, so that little of the work is padding."""

    groups: list[Tensor]  # each (sentences, words), word ids padded on the right
    layout: Tensor  # (essays, sentences), rows of the joined groups, padded with -1
    lengths: Tensor  # (essays,)


class ConvolutionPooling(nn.Module):
    def __init__(self, inputs: int, size: int, width: int = 5) -> None:
        super().__init__()
        self.convolution = nn.Conv1d(inputs, size, width, padding=width // 2)
        self.pooling = AttentionPooling(size)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:  # (B, T, D), zero where padded
        return self.pooling(self.convolution(inputs.mT).mT.relu(), mask)


class LstmPooling(nn.Module):
    def __init__(self, inputs: int, size: int, self_attention: bool) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, size, batch_first=True)
        self.attention = SelfAttention(size) if self_attention else None
        self.pooling = AttentionPooling(size)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:  # (B, T, D), (B, T)
        states, _ = self.lstm(inputs)  # padding comes last, so it cannot reach a real state
        if self.attention is not None:
            states = self.attention(states, mask)
        return self.pooling(states, mask)


class HierarchicalEncoder(nn.Module):
    def __init__(self, vectors: Tensor, words: nn.Module, sentences: nn.Module, dropout: float, padded: Shape) -> None:
        """An essay is padded to `padded` sentences and words, and attention then reads that padding too."""
        super().__init__()
        self.embedding = nn.Embedding.from_pretrained(vectors, freeze=True)  # row PADDING is zero
        self.dropout = nn.Dropout(dropout)
        self.words = words
        self.sentences = sentences
        self.padded = padded

    def forward(self, batch: SentenceBatch) -> Tensor:
        # An empty sentence comes last, where the layout's -1 finds it.
        groups = [*batch.groups, *[batch.groups[0][:1] * PADDING] * any(self.padded)]
        padded = (_padded(ids, self.padded[1], PADDING) for ids in groups)
        sentences = torch.cat(
            [self.words(self.dropout(self.embedding(ids)), is_read) for ids, is_read in padded]
        )  # (all sentences, H)
        layout, is_read = _padded(batch.layout, self.padded[0], -1)
        return self.sentences(sentences[layout], is_read)  # (essays, H)


def _padded(rows: Tensor, least: int, filler: int) -> tuple[Tensor, Tensor]:
    """With at least so many columns, and which places attention reads."""
    rows = nn.functional.pad(rows, (0, max(0, least - rows.shape[1])), value=filler)
    return rows, (rows != filler) | (torch.arange(rows.shape[1], device=rows.device) < least)


def cnn_lstm_att(vectors: Tensor, size: int, dropout: float, padded: Shape = (0, 0)) -> HierarchicalEncoder:
    """Dong, Zhang and Yang (2017)."""
    words = ConvolutionPooling(vectors.shape[1], size)
    return HierarchicalEncoder(vectors, words, LstmPooling(size, size, self_attention=False), dropout, padded)


def ha_lstm(vectors: Tensor, size: int, dropout: float, padded: Shape = (0, 0)) -> HierarchicalEncoder:
    """After Cao et al. (2020): an LSTM, self-attention and pooling at both levels."""
    words = LstmPooling(vectors.shape[1], size, self_attention=True)
    return HierarchicalEncoder(vectors, words, LstmPooling(size, size, self_attention=True), dropout, padded)
