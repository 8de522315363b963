"""The ONNX graph, the chat template and the fallback give what transformers gives."""

import numpy as np
import pytest

from pytest_llmmath.models import hub
from pytest_llmmath.models.hub import model_files
from pytest_llmmath.models.local.chat_format import ChatFormat
from pytest_llmmath.models.local.decoder import OnnxDecoder, load_decoder
from tests.support.embedded import CONFIG, SMALL, replies, request, write_tokenizer

LLAMA3 = {
    "rope_type": "llama3",
    "rope_theta": 500.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 128,
}


def random_model(folder, **config):
    import torch
    import transformers

    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(**CONFIG | config)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    for weight in model.parameters():
        weight.data += 0.1 * torch.randn_like(weight)  # biases and norms start out trivial
    model.save_pretrained(write_tokenizer(folder), max_shard_size="200KB")
    return model


@pytest.mark.parametrize(
    ("config", "on_onnx"),
    [
        ({"tie_word_embeddings": True}, True),
        ({"rope_parameters": LLAMA3, "head_dim": 32}, True),
        ({"rope_parameters": {"rope_type": "linear", "factor": 4.0, "rope_theta": 1e3}}, True),
        ({"attention_bias": True, "mlp_bias": True, "num_key_value_heads": 4}, True),
        ({"model_type": "qwen2"}, True),
        ({"model_type": "mistral", "sliding_window": 400}, True),
        ({"model_type": "qwen3", "head_dim": 16}, False),
        ({"model_type": "gpt2"}, False),
    ],
    ids=["tied", "llama3", "linear", "biases", "qwen2", "mistral", "qwen3", "gpt2"],
)
def test_logits(tmp_path, monkeypatch, config, on_onnx):
    import torch

    monkeypatch.setenv("LLMMATH_PRECISION", "fp32")
    model = random_model(tmp_path / "model", **config)
    tokens = np.random.default_rng(0).integers(2, 258, 303).tolist()
    expected = model(torch.tensor([tokens])).logits[0, 299:].detach().numpy()
    decoder = load_decoder(tmp_path / "model", print)
    got = [decoder.add(tokens[:300], 310), *(decoder.step([token])[0] for token in tokens[300:])]
    assert isinstance(decoder, OnnxDecoder) == on_onnx
    np.testing.assert_allclose(got, expected, atol=2e-3)


def test_another_architecture_serves_concurrent_requests(tmp_path):
    random_model(tmp_path / "model", model_type="gpt2")
    asked = [request(prompt, max_tokens=5) for prompt in ("one", "other", "one")]
    first, _, again = replies(tmp_path / "model", *asked)
    assert (first.text, first.output_tokens) == (again.text, 5)


@pytest.mark.embedded
def test_the_real_model_writes_the_same_reply(monkeypatch):
    import torch
    import transformers

    monkeypatch.setenv("LLMMATH_PRECISION", "fp32")
    folder = hub.fetch(SMALL, model_files)
    asked = request("What is the product of 12 and 87?", max_tokens=24)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    prompt = tokenizer.apply_chat_template(asked.messages, add_generation_prompt=True)["input_ids"]
    chat = ChatFormat(folder)
    assert chat.encode(chat.render(asked.messages)) == prompt
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    written = model.generate(torch.tensor([prompt]), max_new_tokens=24)[0, len(prompt) :]
    assert replies(SMALL, asked)[0].text == tokenizer.decode(written, skip_special_tokens=True)
