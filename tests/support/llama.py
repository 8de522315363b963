"""A real llama.cpp server on loopback, with SmolLM2-135M-Instruct converted to GGUF."""

import json
import shutil
import subprocess
import tempfile
import time
import urllib.request
from urllib.parse import urlsplit

import numpy as np
import pytest
from filelock import FileLock

from pytest_llmmath.models import hub
from pytest_llmmath.models.hub import model_files
from tests.support.embedded import SMALL
from tests.support.server import unused_url

_START_SECONDS = 300
# The same request must give the same reply, whatever else the machine or the server is doing.
_DEFAULTS = ("--threads", "1", "--parallel", "1", "--ctx-size", "2048", "--no-warmup")
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class LlamaServer:
    """A context manager around `llama-server`. It skips the test where that is not installed.

    `arguments` follow the defaults, and so override them. `weights` is a type that `gguf` can
    write: F16, Q8_0, Q5_0 or Q4_0.
    """

    def __init__(self, *arguments, weights="Q8_0", port=None):
        self.port = port or urlsplit(unused_url()).port
        self.url = f"http://127.0.0.1:{self.port}/v1"
        self._arguments, self._weights = arguments, weights

    def __enter__(self):
        program = shutil.which("llama-server")
        if program is None:
            pytest.skip("llama-server is not on the path: install llama.cpp from conda-forge")
        command = [program, "--model", gguf_file(self._weights), *_DEFAULTS]
        command += ["--host", "127.0.0.1", "--port", self.port, *self._arguments]
        self._log = tempfile.TemporaryFile("w+", errors="replace")
        self._process = subprocess.Popen(map(str, command), stdout=self._log, stderr=self._log)
        try:
            self._wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.kill()
        self._log.close()

    def kill(self):
        """End the server without a word to its clients, as a crash would."""
        self._process.kill()
        self._process.wait()

    def _wait_until_ready(self):
        deadline = time.monotonic() + _START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                _DIRECT.open(f"http://127.0.0.1:{self.port}/health", timeout=10).close()
                return
            except OSError:
                time.sleep(0.05)
        self._log.seek(0)
        raise RuntimeError(f"llama-server did not start:\n{self._log.read()[-2000:]}")


def gguf_file(weights="Q8_0"):
    """The path of the converted model, which is made once for all checkouts and workers."""
    path = hub.cache_directory() / "gguf" / f"SmolLM2-135M-Instruct-{weights}.gguf"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):
        if not path.exists():
            partial = path.with_suffix(".partial")
            _convert(hub.fetch(SMALL, model_files), partial, weights)
            partial.replace(path)
    return path


def _convert(folder, path, weights):
    import gguf
    import ml_dtypes  # noqa: F401 (teaches numpy the bf16 in which the weights come)
    from safetensors.numpy import load_file

    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(path, "llama")
    _describe_shape(writer, config)
    _describe_tokenizer(writer, folder, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in load_file(folder / "model.safetensors").items():
        tensor = tensor.astype(np.float32)
        if count := heads.get(name.split(".")[-2]):
            # Hugging Face rotates the two halves of a head together, and llama.cpp neighbours.
            halves = tensor.reshape(count, 2, -1, tensor.shape[1])
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        kind = gguf.GGMLQuantizationType[weights if tensor.ndim == 2 else "F32"]
        name = names.get_name(name, try_suffixes=(".weight",))
        writer.add_tensor(name, gguf.quantize(tensor, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe_shape(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _describe_tokenizer(writer, folder, config):
    import gguf

    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    settings = json.loads((folder / "tokenizer_config.json").read_bytes())
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if t in special else kinds.NORMAL for t in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(settings["chat_template"])
