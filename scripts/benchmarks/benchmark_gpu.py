"""The GPU's races. They take a `Size`, so that a test can run their code on a CPU."""

import copy
import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import torch
from benchmark_parts import BERT, Bench, Race, anchors, pair, timed

from teachers.graph import normalised_graph
from teachers.neighbours import nearest_others
from tgod.engine.cohort import Cohort
from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.text.tokens import sentence_texts
from tgod.training.loop import train
from tgod.training.run import TrainingSet
from tgod.training.student import Curve
from tgod.views.entailment import Entailment


@dataclass(frozen=True)
class Size:
    prompts: tuple[str, ...]  # the first serves where one is enough
    draws: int
    points: int
    encoder: str
    overrides: tuple[str, ...] = ()
    view_overrides: tuple[str, ...] = ()


FULL_SIZE = Size(tuple(f"asap{number}" for number in (2, 1, 3, 4, 5, 6, 7, 8)), 20, 1_000_000, BERT)
EPOCHS, CHECKED_POINTS, WARMING = 3, 200, 8


def _draws(bench: Bench, size: Size, name: str, *overrides: str, together: bool) -> tuple[float, float]:
    """Seconds once the views exist, and mean QWK."""
    prompt = bench.prompts[name]
    cohort = Cohort(prompt.texts, *bench.method("paper", *size.overrides, *overrides))
    cohort.prepare()
    draws = [(labels, seed) for seed, labels in enumerate(anchors(prompt, size.draws))]
    seconds, fits = timed(
        lambda: cohort.fit_together(draws) if together else list(itertools.starmap(cohort.fit, draws))
    )
    return seconds, float(np.mean([prompt.agreement(fit.scores, x) for fit, (x, _) in zip(fits, draws, strict=True)]))


def views(bench: Bench, size: Size) -> Iterator[Race]:
    """The default's pretrained views, each on the device and on the CPU, with the model loaded and no text cached."""
    texts = bench.prompts[size.prompts[0]].texts
    method, _ = bench.method("default", *size.view_overrides)
    language: Any = method.views["language_model"]
    language, key_view = replace(language, multilingual=None, language="en"), cast(Any, method.key_view)
    pairs = [(own[0], own[-1]) for own in map(sentence_texts, texts)]
    readers: dict[str, Callable[[Runtime, slice], np.ndarray]] = {
        "The language view": lambda runtime, rows: language.embed(Essays(texts[rows]), runtime)[:, 0],
        "Entailment": lambda runtime, rows: Entailment(key_view.matcher.entailment).read(pairs[rows], runtime)[:, 1],
    }
    for name, read in readers.items():
        runs = []
        for device in (bench.device, "cpu"):
            read(runtime := Runtime(device, "auto", bench.empty_cache()), slice(WARMING))
            runs.append(timed(functools.partial(read, runtime, slice(WARMING, None))))
        quality = f"Correlation {np.corrcoef(runs[0][1], runs[1][1])[0, 1]:.3f}"
        yield Race(f"{name}, {len(texts) - WARMING:,} texts", "the CPU", runs[0][0], runs[1][0], "", quality)


def together(bench: Bench, size: Size) -> Iterator[Race]:
    _draws(bench, replace(size, draws=2), size.prompts[0], together=True)  # imports and kernels
    for student in ("cnn_lstm_att", "ha_lstm"):
        ours, theirs = (
            _draws(bench, size, size.prompts[0], f"student={student}", together=way) for way in (True, False)
        )
        yield Race(
            f"{size.draws} draws of {student}",
            "one after another",
            ours[0],
            theirs[0],
            "10x",
            f"QWK {pair(ours[1], theirs[1])}",
        )


def lstm_rows(bench: Bench, size: Size) -> Iterator[Race]:
    jobs = itertools.product(
        size.prompts, ("student=cnn_lstm_att", "student=ha_lstm"), ("head=ordinal", "head=regression")
    )
    seconds, qwks = zip(*(_draws(bench, size, *job, together=True) for job in jobs), strict=True)
    yield Race("The four LSTM rows of TGOD", "", sum(seconds), None, "300 s", f"QWK {np.mean(qwks):.3f}")


def bert(bench: Bench, size: Size) -> Iterator[Race]:
    """Both sides train one network from the same weights, on the first window of every essay."""
    from transformers import Trainer, TrainingArguments

    prompt, levels = bench.prompts[size.prompts[0]], bench.prompts[size.prompts[0]].gold.levels
    settings = [
        f"student.model={size.encoder}",
        "trained_layers=all",
        f"student.max_epochs={EPOCHS}",
        "head=regression",
    ]
    method, runtime = bench.method("supervised", "student=bert", "student.min_steps_per_epoch=1", *settings)
    student: Any = method.student
    essays = Essays(prompt.texts)
    reader = student.fit_reader(essays, runtime)
    inputs = replace(reader.read(essays, runtime, False), essays=reader.chunker.split(essays.texts, truncate=True))
    network = student.new_network(reader, prompt.gold.scale.n_levels)
    network.length.standardise_to(torch.from_numpy(essays.weighted_lengths))

    class Peer(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.network = copy.deepcopy(network).train()

        def forward(self, ids: torch.Tensor, mask: torch.Tensor, lengths: torch.Tensor, labels: torch.Tensor) -> dict:
            states = self.network.encoder.backbone(input_ids=ids, attention_mask=mask).last_hidden_state
            features = (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True) + self.network.length(
                lengths
            )
            return {"loss": self.network.head.loss(self.network.head(self.network.dropout(features)), labels)}

    def collate(rows: list[int]) -> dict[str, torch.Tensor]:
        chunks = [torch.as_tensor(inputs.essays[row][0].ids).long() for row in rows]
        pad = functools.partial(torch.nn.utils.rnn.pad_sequence, batch_first=True)
        batch = {"ids": pad(chunks), "mask": pad([torch.ones_like(chunk) for chunk in chunks])}
        return batch | {"lengths": torch.as_tensor(inputs.lengths[rows]), "labels": torch.as_tensor(levels[rows])}

    rows: Any = list(range(len(levels)))

    def with_trainer(half: bool) -> tuple[float, list[float]]:
        peer = Peer().to(runtime.device)
        arguments = TrainingArguments(
            str(bench.scratch),
            num_train_epochs=EPOCHS,
            per_device_train_batch_size=student.batch_size,
            lr_scheduler_type="constant",
            logging_strategy="epoch",
            save_strategy="no",
            report_to="none",
            remove_unused_columns=False,
            disable_tqdm=True,
            use_cpu=bench.device == "cpu",
            bf16=half and runtime.dtype == torch.bfloat16,
            fp16=half and runtime.dtype == torch.float16,
        )
        optimiser = torch.optim.Adam(student.parameter_groups(peer.network), fused=True)
        trainer = Trainer(peer, arguments, collate, rows, optimizers=(optimiser, None))
        return timed(trainer.train)[0], [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]

    def with_ours(count: int, epochs: int) -> Curve:
        training_set = TrainingSet(levels, np.array(rows[:count]), np.empty(0, int))
        return train([copy.deepcopy(network)], replace(student, max_epochs=epochs), inputs, [training_set], runtime)[0]

    with_ours(WARMING, 1)  # imports and kernels
    ours, curve = timed(lambda: with_ours(len(rows), EPOCHS))
    for half, peer in enumerate(("transformers' Trainer as it comes, in float32", "the Trainer in half precision")):
        theirs, losses = with_trainer(bool(half))
        sides = ([entry["training_loss"] for entry in curve], losses)
        quality = "Loss by epoch " + " / ".join(" ".join(f"{loss:.4f}" for loss in side) for side in sides)
        yield Race("Fine-tuning BERT-base", peer, ours, theirs, "2x", quality)


def graph(bench: Bench, size: Size) -> Iterator[Race]:
    points = torch.randn(size.points, 384, device=bench.device, generator=torch.Generator(bench.device).manual_seed(0))

    def build() -> torch.Tensor:
        distances, rows = nearest_others(points, 20, "exact", 0)
        normalised_graph(distances, rows, 1)
        return rows

    seconds, rows = timed(build)
    truth = torch.cdist(points[:CHECKED_POINTS].double(), points.double()).topk(21, largest=False).indices[:, 1:]
    recall = (rows[:CHECKED_POINTS, :, None] == truth[:, None]).any(dim=1).float().mean()
    yield Race(f"20-NN graph of {size.points:,} x 384", "", seconds, None, "30 s", f"Recall {recall:.3f}")
