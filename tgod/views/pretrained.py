"""Finding and loading Hugging Face encoders. Once one is on disk, nothing here uses the network."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tgod.errors import TgodError, first_line
from tgod.files import copy_files, digest, file_digest

if TYPE_CHECKING:
    import torch

    from tgod.views.chunks import Chunker

_TEXT_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]
_WEIGHT_FILES = ["model*.safetensors", "pytorch_model*.bin"]
_BY_LAYER = ("attention_window", "layer_types")
_VOCABULARY_FILES = ["tokenizer.json", "vocab.*", "*.model"]


@dataclass(frozen=True)
class Pretrained:
    folder: Path
    name: str  # with its revision or its files' digest, so that it stands for the weights

    @classmethod
    def find(cls, model: str) -> Pretrained:
        """A folder, or a name on the hub, which NAME@REVISION pins."""
        if (folder := Path(model).expanduser()).is_dir():
            found = cls(folder, f"{folder.resolve().name} (SHA-256 {cls(folder, model).digest[:12]})")
        else:
            folder = _snapshot(model)
            found = cls(folder, f"{model} (revision {folder.name[:12]})")
        if not _is_complete(folder):
            raise TgodError(f"{model} is not a whole encoder: it needs config.json, weights and a tokenizer.")
        return found

    @classmethod
    def required(cls, model: str) -> Pretrained:
        """One of the default method's, which has a way round."""
        try:
            return cls.find(model)
        except TgodError as error:
            raise TgodError(f"{error} Or score without any download.", "fast") from error

    @property
    def files(self) -> list[Path]:
        weights = next(filter(None, (list(self.folder.glob(pattern)) for pattern in _WEIGHT_FILES)), [])
        return [*weights, *(file for pattern in _TEXT_FILES for file in self.folder.glob(pattern))]

    @property
    def digest(self) -> str:
        """The same wherever the files lie."""
        return digest({file.name: file_digest(file) for file in self.files})

    def copy_to(self, folder: Path) -> None:
        """A saved model holds no pickle, so weights in PyTorch's own format are converted."""
        copy_files([file for file in self.files if ".bin" not in file.name], folder)
        if pickled := [file for file in self.files if file.suffix == ".bin"]:
            import torch
            from safetensors.torch import save_file

            weights = {key: own for file in pickled for key, own in torch.load(file, "cpu", weights_only=True).items()}
            save_file({key: own.contiguous().clone() for key, own in weights.items()}, folder / "model.safetensors")

    def backbone(self, dtype: torch.dtype, layers: int | None = None, head: str = "") -> Any:
        """The encoder in evaluation mode, cut off above `layers` or above its first. `head` is such as MaskedLM."""
        import torch
        import transformers

        from students.transformer import FLOAT32_ONLY

        config = self._config()
        dtype = torch.float32 if config.model_type in FLOAT32_ONLY else dtype
        if layers is not None:
            if layers > config.num_hidden_layers:
                raise TgodError(f"{self.name} has {config.num_hidden_layers} layers, so there is no layer {layers}.")
            depth, config.num_hidden_layers = config.num_hidden_layers, max(1, layers)  # some cannot run with none
            for name in _BY_LAYER:
                if isinstance(own := getattr(config, name, None), list) and len(own) == depth:
                    setattr(config, name, own[: config.num_hidden_layers])
        with self._loading():
            model, report = getattr(transformers, f"AutoModelFor{head}" if head else "AutoModel").from_pretrained(
                self.folder, config=config, dtype=dtype, trust_remote_code=False, output_loading_info=True
            )
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise TgodError(f"The weights of {self.name} lack {missing[0]}, which would be left random.")
        return model.eval()

    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        with self._loading():
            return AutoTokenizer.from_pretrained(self.folder, trust_remote_code=False)

    def chunker(self, window: int) -> Chunker:
        from tgod.views.chunks import Chunker

        config, tokenizer = self._config(), self.tokenizer()
        with self._loading():
            positions = getattr(config, "max_position_embeddings", window)
            window = min(window, tokenizer.model_max_length, positions if positions > 0 else window)  # XLNet has -1
            return Chunker(tokenizer.backend_tokenizer, window, tokenizer.pad_token_id or 0)

    def _config(self) -> Any:
        from transformers import AutoConfig

        with self._loading():
            config = AutoConfig.from_pretrained(self.folder, trust_remote_code=False)
        if config.is_encoder_decoder:
            raise TgodError(f"{self.name} is an encoder-decoder. Choose an encoder, such as BERT or MiniLM.")
        return config

    @contextmanager
    def _loading(self) -> Iterator[None]:
        from transformers.utils import logging

        # The loading report lists every head and layer that we leave out on purpose.
        verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            yield
        except Exception as error:  # damaged files raise whatever their parser raises
            raise TgodError(f"Cannot load the encoder {self.name}: {first_line(error)}.") from error
        finally:
            logging.set_verbosity(verbosity)
            if bars:
                logging.enable_progress_bar()


def hub_name(model: str) -> tuple[str, str | None]:
    name, _, revision = model.partition("@")
    return name, revision or None


def _snapshot(model: str) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    name, revision = hub_name(model)
    try:
        config = try_to_load_from_cache(name, "config.json", revision=revision)
        if isinstance(config, str) and _is_complete(Path(config).parent):
            return Path(config).parent
        for weights in _WEIGHT_FILES:  # of the folders, only a sentence encoder's 1_Pooling
            folder = Path(
                snapshot_download(
                    name, revision=revision, allow_patterns=[*_TEXT_FILES, weights], ignore_patterns="[!1]*/*"
                )
            )
            if _is_complete(folder):
                break
    except Exception as error:  # the hub passes on its HTTP client's errors, which share no base
        raise TgodError(
            f"The encoder {model} is not a folder here, and cannot be downloaded from Hugging Face "
            f"({first_line(error)}). Check the name and the connection, or give a folder that holds it."
        ) from error
    return folder


def _is_complete(folder: Path) -> bool:
    needs = (["config.json"], _WEIGHT_FILES, _VOCABULARY_FILES)
    # An interrupted download can leave some of the shards, whose names say how many there are.
    shards = [found for file in folder.glob("*-of-*") if (found := re.fullmatch(r"(.*)-\d+-of-(\d+)\.\w+", file.name))]
    counts = Counter((own[1], int(own[2])) for own in shards)
    is_whole = not counts or any(count == total for (_, total), count in counts.items())
    return is_whole and all(any(any(folder.glob(pattern)) for pattern in patterns) for patterns in needs)
