"""What a fine-tuning run is told, and what that comes to on this machine's hardware.

It imports torch only to detect the hardware, so that ``--help`` is quick.
"""

from dataclasses import dataclass
from importlib.util import find_spec

from ..errors import InputError

DEVICES = ("auto", "cuda", "mps", "cpu")
PRECISIONS = ("auto", "bf16", "fp16", "fp32")
QUANTIZATIONS = ("auto", "4bit", "off")


@dataclass(frozen=True)
class Hyperparameters:
    """The settings that shape the model. A run resumes only with the same ones.

    Attributes:
        steps: Optimiser steps. If given, it replaces `epochs`.
        accumulate: Batches per step.
        max_length: The most tokens of an example. Longer ones are left out, never cut.
    """

    epochs: float = 1.0
    steps: int | None = None
    batch_size: int = 8
    accumulate: int = 1
    learning_rate: float = 2e-4
    rank: int = 16
    max_length: int = 1024
    seed: int = 0


@dataclass(frozen=True)
class Sitting:
    """The settings of one start of the command, which may stop before the training ends.

    Attributes:
        checkpoint_every: In steps.
        time_limit: Seconds after which to save a checkpoint and stop.
    """

    device: str = "auto"
    precision: str = "auto"
    quantize: str = "auto"
    checkpoint_every: int = 20
    time_limit: float | None = None


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Hardware:
    """What this machine offers.

    Attributes:
        devices: Best first.
        native_bf16: The devices that compute in bf16 without emulation.
        gpu_bytes: The CUDA device's memory.
    """

    devices: tuple[str, ...] = ("cpu",)
    native_bf16: tuple[str, ...] = ()
    gpu_bytes: int = 0
    bitsandbytes: bool = False


@dataclass(frozen=True)
class Placement:
    device: str
    precision: str
    quantized: bool = False

    @property
    def weights(self) -> str:
        """The base model's dtype. A CPU keeps fp32, so that merging rounds no small change away."""
        names = {"bf16": "bfloat16", "fp16": "float16", "fp32": "float32"}
        return "float32" if self.device == "cpu" else names[self.precision]

    def __str__(self) -> str:
        return f"{self.device} in {self.precision}{', 4-bit base' if self.quantized else ''}"


def detect() -> Hardware:
    import torch

    cuda, mps = torch.cuda.is_available(), torch.backends.mps.is_available()
    present = {"cuda": cuda, "mps": mps, "cpu": True}
    bf16 = {
        "cuda": cuda and torch.cuda.is_bf16_supported(including_emulation=False),
        "cpu": getattr(torch.cpu, "_is_avx512_bf16_supported", bool)(),
    }
    return Hardware(
        devices=tuple(device for device, there in present.items() if there),
        native_bf16=tuple(device for device, native in bf16.items() if native),
        gpu_bytes=torch.cuda.get_device_properties(0).total_memory if cuda else 0,
        bitsandbytes=find_spec("bitsandbytes") is not None,
    )


def place(sitting: Sitting, hardware: Hardware, weight_bytes: int) -> Placement:
    """Settle each ``auto``, and refuse what the hardware cannot do."""
    device = hardware.devices[0] if sitting.device == "auto" else sitting.device
    if device not in hardware.devices:
        raise InputError(
            f"torch finds no {device} device. Use --device {hardware.devices[0]}, "
            "or install a build of torch for your hardware."
        )
    precision = sitting.precision
    if precision == "auto":
        fallback = "fp16" if device == "cuda" else "fp32"
        precision = "bf16" if device in hardware.native_bf16 else fallback
    if precision == "fp16" and device != "cuda":
        raise InputError("fp16 needs a CUDA device. Use --precision fp32 or bf16.")
    return Placement(device, precision, _quantized(sitting, hardware, device, weight_bytes))


def _quantized(sitting: Sitting, hardware: Hardware, device: str, weight_bytes: int) -> bool:
    if sitting.quantize == "4bit":
        if device != "cuda":
            raise InputError("a 4-bit base needs a CUDA device. Use --quantize off.")
        if not hardware.bitsandbytes:
            raise InputError("a 4-bit base needs bitsandbytes. Run: pip install bitsandbytes")
        return True
    # Quantising costs accuracy, so it is chosen only where activations would have no room.
    tight = device == "cuda" and weight_bytes > 0.6 * hardware.gpu_bytes
    return sitting.quantize == "auto" and tight and hardware.bitsandbytes
