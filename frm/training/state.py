"""Everything that changes during training, which is what a checkpoint has to hold."""

import math
import os
from dataclasses import asdict, dataclass, field
from typing import Any

import torch
from accelerate import Accelerator
from transformers import get_linear_schedule_with_warmup

from frm.training.checkpoints import TensorGroups
from frm.training.settings import TrainingSettings
from zepo.errors import InputError

_WARM_UP_SHARE = 0.1
_OPTIMIZER = "optimizer."


@dataclass
class Position:
    """`batches` are those still to come in `epoch`, or None before it is shuffled."""

    epoch: int = 1
    updates: int = 0
    batches: list[list[int]] | None = None
    best_epoch: int = 0
    best_loss: float = math.inf


@dataclass
class TrainingState:
    model: Any
    accelerator: Any
    optimizer: Any
    schedule: Any
    position: Position = field(default_factory=Position)
    best_weights: dict[str, torch.Tensor] = field(default_factory=dict)

    def keep_if_best(self, loss: float) -> None:
        if loss < self.position.best_loss:
            self.position.best_epoch, self.position.best_loss = self.position.epoch, loss
            self.best_weights = {
                name: it.detach().to("cpu", copy=True) for name, it in self._weights().items()
            }

    def snapshot(self) -> tuple[TensorGroups, dict[str, Any]]:
        optimizer, scaler, device = self.optimizer.state_dict(), self.accelerator.scaler, self.model.device
        generators = {"cpu": torch.get_rng_state()}
        if device.type != "cpu":
            generators[device.type] = torch.get_device_module(device).get_rng_state(device)
        tensors = {"weights": self._weights(), "best": self.best_weights, "generators": generators}
        tensors |= {f"{_OPTIMIZER}{number}": moments for number, moments in optimizer["state"].items()}
        return tensors, {
            "position": asdict(self.position),
            "param_groups": optimizer["param_groups"],
            "schedule": self.schedule.state_dict(),
            "scaler": scaler.state_dict() if scaler else None,
        }

    def restore(self, tensors: TensorGroups, facts: dict[str, Any]) -> None:
        self.position, self.best_weights = Position(**facts["position"]), tensors.get("best", {})
        self.model.load_state_dict(tensors["weights"], strict=False)
        moments = {
            int(group.removeprefix(_OPTIMIZER)): members
            for group, members in tensors.items()
            if group.startswith(_OPTIMIZER)
        }
        self.optimizer.load_state_dict({"state": moments, "param_groups": facts["param_groups"]})
        self.schedule.load_state_dict(facts["schedule"])
        if self.accelerator.scaler and facts["scaler"]:
            self.accelerator.scaler.load_state_dict(facts["scaler"])
        generators, device = tensors["generators"], self.model.device
        torch.set_rng_state(generators["cpu"])
        if device.type != "cpu" and device.type in generators:
            torch.get_device_module(device).set_rng_state(generators[device.type], device)

    def _weights(self) -> dict[str, torch.Tensor]:
        """Frozen weights are left out: the base model has them."""
        stored = self.model.state_dict().keys()
        buffers = {name: it for name, it in self.model.named_buffers() if name in stored}
        return buffers | {name: it for name, it in self.model.named_parameters() if it.requires_grad}


def starting_state(model: Any, settings: TrainingSettings, updates: int) -> TrainingState:
    accelerator = Accelerator(mixed_precision=_mixed_precision(model.device))
    if accelerator.num_processes > 1:
        raise InputError("Training runs in one process, on one device. Start it without a launcher.")
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(trained, lr=settings.learning_rate, betas=settings.betas, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, round(updates * _WARM_UP_SHARE), updates)
    return TrainingState(model, accelerator, accelerator.prepare(optimizer), schedule)


def _mixed_precision(device: torch.device) -> str:
    if chosen := os.environ.get("ACCELERATE_MIXED_PRECISION"):
        if chosen not in ("no", "bf16", "fp16"):
            raise InputError(f"ACCELERATE_MIXED_PRECISION must be no, bf16 or fp16, not '{chosen}'.")
        return chosen
    if device.type != "cuda":
        return "no"
    return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
