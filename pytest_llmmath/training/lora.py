"""Train a LoRA with TRL and merge it into its base. Importing this module imports torch."""

import gc
import math
import re
import shutil
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from statistics import fmean
from typing import Any

import datasets
import torch
import transformers
from peft import LoraConfig, PeftModel
from safetensors import SafetensorError
from transformers import TrainerCallback
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from ..errors import InputError
from ..models.hub import damaged
from ..models.local.chat_format import PLAIN_TEMPLATE
from ..models.local.torch_decoder import load_causal_model
from ..text import one_line
from .settings import Hyperparameters, Placement
from .workspace import Workspace

_TORCH_FILE_ERROR = re.compile("inline_container|iostream|PytorchStream")
# transformers 5.23 renamed it, and verl and SGLang need an older release.
_RECOMPUTE = (
    "activation_checkpointing"
    if hasattr(SFTConfig, "activation_checkpointing")
    else "gradient_checkpointing"
)
_SECONDS_BETWEEN_LINES = 10


class Supervisor(TrainerCallback):  # type: ignore[misc,unused-ignore]
    """A callback for the trainer, which must log every step.

    Attributes:
        signal: The signal that asked training to stop, if one did.
    """

    def __init__(
        self,
        workspace: Workspace,
        checkpoint_every: int,
        deadline: float,
        say: Callable[[str], None],
    ) -> None:
        self._checkpoint_every = checkpoint_every
        self.workspace = workspace
        self._deadline = deadline
        self._say = say
        self._losses: list[float] = []
        self._shown = -math.inf
        self._start = (0.0, 0)
        self.signal: int | None = None

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """The first Ctrl-C or SIGTERM stops after the step in progress. A second stops at once."""
        in_main = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()

        def restore() -> None:
            for number, handler in before.items():
                signal.signal(number, handler)

        def ask_to_stop(number: int, frame: object) -> None:
            self.signal = number
            restore()

        before = {number: signal.signal(number, ask_to_stop) for number in numbers}
        try:
            yield
        finally:
            restore()

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._start = (time.monotonic(), state.global_step)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        late = self.signal is not None or time.monotonic() >= self._deadline
        stop = control.should_training_stop = late or state.global_step >= state.max_steps
        control.should_save = stop or state.global_step % self._checkpoint_every == 0

    def on_log(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        if (loss := given["logs"].get("loss")) is None:
            return
        if not math.isfinite(loss):
            raise InputError(
                f"the loss is {loss} at step {state.global_step}. Train again in another --out, "
                "with a lower --learning-rate or with --precision fp32."
            )
        self._losses.append(loss)
        if control.should_save or time.monotonic() - self._shown >= _SECONDS_BETWEEN_LINES:
            self._show(state.global_step, state.max_steps)

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.workspace.seal(state.global_step)
        self._say(f"saved a checkpoint at step {state.global_step}")

    def _show(self, step: int, steps: int) -> None:
        self._shown = time.monotonic()
        pace = (self._shown - self._start[0]) / (step - self._start[1])
        left = timedelta(seconds=round(pace * (steps - step)))
        self._say(
            f"step {step}/{steps}  loss {fmean(self._losses):.3f}  {pace:.1f} s/step  {left} left"
        )
        self._losses.clear()


@contextmanager
def _short_errors() -> Iterator[None]:
    """Explain running out of memory or disk. torch and safetensors raise no OSError for either."""
    try:
        yield
    except torch.OutOfMemoryError:
        raise InputError(
            "the device ran out of memory. Train in another --out with a lower --batch-size and "
            "a higher --accumulate, a lower --max-length, or --quantize 4bit."
        ) from None
    except (SafetensorError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not _TORCH_FILE_ERROR.search(str(error)):
            raise
        raise InputError(
            f"cannot write or read a checkpoint or the model: {one_line(str(error), 160)}. "
            "Free some space, and run the command again."
        ) from None


def stage_tokenizer(base: Path, workspace: Workspace) -> Any:
    """Save the tokenizer as the trained model will have it, and return it."""
    transformers.logging.set_verbosity_error()
    datasets.disable_progress_bars()
    warnings.filterwarnings("ignore", "fan_in_fan_out")  # peft says that it set this right
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(base, trust_remote_code=False)
    except Exception as error:  # each kind of tokenizer has errors of its own
        raise damaged(base, error) from None
    tokenizer.chat_template = tokenizer.chat_template or PLAIN_TEMPLATE
    workspace.clear_staging()
    tokenizer.save_pretrained(workspace.staging)
    for name in ("config.json", "generation_config.json"):  # they name the end tokens
        if (base / name).exists():
            shutil.copyfile(base / name, workspace.staging / name)
    return tokenizer


@_short_errors()
def train(
    base: Path,
    tokenizer: Any,
    examples: Sequence[dict[str, list[int]]],
    recipe: Hyperparameters,
    steps: int,
    placement: Placement,
    supervisor: Supervisor,
) -> None:
    """Train from the last checkpoint until the last step, or until the supervisor stops it."""
    settings = _trainer_settings(recipe, steps, placement, supervisor.workspace)
    checkpoint, rank = supervisor.workspace.last_checkpoint(), recipe.rank
    trainer = SFTTrainer(
        model=_load_base(base, placement),
        args=settings,
        train_dataset=datasets.Dataset.from_list(list(examples)),
        processing_class=tokenizer,
        peft_config=LoraConfig(
            r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM"
        ),
        callbacks=[supervisor],
    )
    trainer.remove_callback(transformers.PrinterCallback)
    with supervisor.catching_signals():
        trainer.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)


def _trainer_settings(
    recipe: Hyperparameters, steps: int, placement: Placement, workspace: Workspace
) -> Any:
    on_gpu = placement.device == "cuda"
    recompute: dict[str, Any] = {_RECOMPUTE: on_gpu}  # it saves memory, which only a GPU lacks
    return SFTConfig(
        output_dir=str(workspace.work),
        max_steps=steps,
        per_device_train_batch_size=recipe.batch_size,
        gradient_accumulation_steps=recipe.accumulate,
        learning_rate=recipe.learning_rate,
        warmup_steps=steps // 20,
        seed=recipe.seed,
        max_length=None,
        pad_to_multiple_of=8,
        use_cpu=placement.device == "cpu",
        bf16=placement.precision == "bf16",
        fp16=placement.precision == "fp16",
        dataloader_pin_memory=on_gpu,
        save_strategy="no",  # the supervisor asks for each checkpoint
        logging_steps=1,
        logging_nan_inf_filter=False,
        disable_tqdm=True,
        report_to="none",
        **recompute,
    )


def _load_base(base: Path, placement: Placement) -> Any:
    dtype = getattr(torch, placement.weights)
    options: dict[str, Any] = {"dtype": dtype, "device_map": placement.device}
    if placement.quantized:
        options["quantization_config"] = transformers.BitsAndBytesConfig(
            load_in_4bit=True,
            bnb_4bit_quant_type="nf4",
            bnb_4bit_use_double_quant=True,
            bnb_4bit_compute_dtype=dtype,
        )
    return load_causal_model(base, **options)


@_short_errors()
def stage_merged(base: Path, checkpoint: Path, placement: Placement, workspace: Workspace) -> None:
    """Merge into a fresh copy of the base, since the one that trained may be quantised."""
    gc.collect()
    model = load_causal_model(base, dtype=getattr(torch, placement.weights))
    tuned = PeftModel.from_pretrained(model, checkpoint, torch_device="cpu")
    tuned.save_pretrained(str(workspace.adapter), save_embedding_layers=False)
    try:
        merged = tuned.merge_and_unload(safe_merge=True)
    except ValueError:
        raise InputError(
            "the trained weights are not finite. "
            "Train again in another --out, with a lower --learning-rate."
        ) from None
    merged.save_pretrained(workspace.staging)
