"""Real and tiny models for the tests of the embedded model."""

import asyncio
import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from pytest_llmmath.models.backends import BackendOptions, route_of
from pytest_llmmath.models.backends.local import LocalBackend
from pytest_llmmath.models.chat import Request
from pytest_llmmath.models.model import Model

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"

TEMPLATE = (
    "{% for m in messages %}<s>{{ m.role }}\n{{ m.content }}</s>\n{% endfor %}"
    "{% if add_generation_prompt %}<s>assistant\n{% endif %}"
)
CONFIG = {
    "model_type": "llama",
    "vocab_size": 258,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 2048,
    "tie_word_embeddings": False,
    "bos_token_id": 0,
    "eos_token_id": 1,
}


def request(prompt, sample="0", **params):
    messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
    return Request(messages, params, sample)


def spec_of(source):
    return Model(f"local/{source}", f"local/{source}")


def check(spec, params):
    LocalBackend.check(route_of(spec), params)


def backend_for(source, notify=None):
    return LocalBackend(
        route_of(spec_of(source)), BackendOptions(600, 600, notify or (lambda line: None))
    )


def replies(source, *requests, notify=None):
    """Each request's reply or error, all asked at once of a newly loaded model."""

    async def ask():
        backend = backend_for(source, notify)
        try:
            return await asyncio.gather(*map(backend.complete, requests), return_exceptions=True)
        finally:
            await backend.close()

    return asyncio.run(ask())


def write_tokenizer(folder, template=TEMPLATE):
    """A tokenizer with one token for each byte."""
    tokens = ["<s>", "</s>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokenizer = Tokenizer(models.BPE({token: at for at, token in enumerate(tokens)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(tokens[:2])
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    settings = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "bos_token": "<s>",
        "eos_token": "</s>",
        "chat_template": template,
    }
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return folder


def random_weights(seed=0):
    """Weights for `CONFIG`, which bf16 and fp16 both hold exactly."""
    layer = {
        "input_layernorm": (64,),
        "post_attention_layernorm": (64,),
        "self_attn.q_proj": (64, 64),
        "self_attn.k_proj": (32, 64),
        "self_attn.v_proj": (32, 64),
        "self_attn.o_proj": (64, 64),
        "mlp.gate_proj": (96, 64),
        "mlp.up_proj": (96, 64),
        "mlp.down_proj": (64, 96),
    }
    shapes = {"model.embed_tokens": (258, 64), "model.norm": (64,), "lm_head": (258, 64)}
    shapes |= {f"model.layers.{at}.{name}": size for at in (0, 1) for name, size in layer.items()}
    random = np.random.default_rng(seed)
    weights = {
        f"{name}.weight": (random.integers(-32, 33, size) / 128 + (len(size) == 1)).astype("f")
        for name, size in shapes.items()
    }
    weights["lm_head.weight"][:2] = 0  # so that a greedy reply runs to its limit
    return weights


def tiny_model(folder, weights=None, **config):
    """Write a Llama with random weights. It talks nonsense, at thousands of tokens a second."""
    write_tokenizer(folder)
    (folder / "config.json").write_text(json.dumps(CONFIG | config))
    save_file(weights or random_weights(), folder / "model.safetensors", {"format": "pt"})
    return folder
