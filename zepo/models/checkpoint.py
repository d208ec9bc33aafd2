"""A Hugging Face model by Hub id or folder. Naming one is cheap; torch is imported only to load it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from zepo.errors import InputError, ModelError
from zepo.hashing import file_sha256, fingerprint
from zepo.progress import announce

_MODEL_FILE_SUFFIXES = {".json", ".safetensors", ".txt", ".model", ".jinja"}


@dataclass(frozen=True)
class Checkpoint:
    """`identity` is `id@commit` for a Hub model, and a hash of the files for a folder."""

    name: str
    identity: str
    config: dict[str, Any]
    revision: str | None = None

    @classmethod
    def resolve(cls, name: str | Path) -> Self:
        """A Hub model that has been downloaded keeps its revision, so cached calls stay valid offline."""
        folder = Path(name).expanduser()
        if folder.is_dir():
            config = _read_config(folder / "config.json")
            return cls(str(folder), f"folder:{_folder_hash(folder)}", config)
        config_path = _hub_config(str(name))
        revision = config_path.parent.name
        return cls(str(name), f"{name}@{revision}", _read_config(config_path), revision)

    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        with self._loading():
            return AutoTokenizer.from_pretrained(self.name, revision=self.revision, trust_remote_code=False)

    def load(self, auto_class: Any, **settings: Any) -> Any:
        """The model in evaluation mode, on the best device at hand. Pickled weights are never read."""
        import torch

        announce(f"  loading {self.name}")
        device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        # Most checkpoints ask for bfloat16, which is several times slower than float32 on a CPU.
        settings.setdefault("dtype", "auto" if device.type == "cuda" else torch.float32)
        with self._loading():
            model = auto_class.from_pretrained(
                self.name, revision=self.revision, trust_remote_code=False, use_safetensors=True, **settings
            )
        return model.to(device).eval()

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            with quiet_transformers():
                yield
        except (OSError, ValueError) as error:
            raise ModelError(f"{self.name}: the model cannot be loaded. {_first_line(error)}") from error


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Hide the load reports and per-tensor bars of transformers. Download bars are the Hub's, and stay."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        logging.set_tqdm_hook(hook)
        logging.set_verbosity(verbosity)


def _hub_config(name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    try:
        cached = try_to_load_from_cache(name, "config.json")
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, "config.json"))
    except HFValidationError as error:
        raise InputError(f"'{name}' is neither a folder nor the id of a Hugging Face model.") from error
    except Exception as error:  # the Hub client's network errors share no narrower base class
        raise ModelError(
            f"'{name}' is not a folder, and could not be fetched from the Hugging Face Hub. Check the name, "
            f"the connection and, for a gated model, `hf auth login`. {_first_line(error)}"
        ) from error


def _read_config(path: Path) -> dict[str, Any]:
    try:
        config = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{path.parent} is not a Hugging Face model folder: {path.name}: {error}") from error
    if not isinstance(config, dict):
        raise InputError(f"{path}: a model's config must be a JSON object.")
    return config


def _folder_hash(folder: Path) -> str:
    files = [path for path in folder.iterdir() if path.is_file() and path.suffix in _MODEL_FILE_SUFFIXES]
    return fingerprint({path.name: file_sha256(path) for path in files})[:40]


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
