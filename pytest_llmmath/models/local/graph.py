"""Write a Llama-family model as an ONNX graph, from its safetensors weights.

The graph takes ``tokens`` (rows by new tokens), ``last`` (each row's last position), ``longest``
(the greatest length) and the attention cache as ``past.N``. It extends the cache as
``present.N`` and gives ``logits`` for each row's last token.
"""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper
from safetensors import SafetensorError, safe_open

from ...errors import InputError
from ..hub import damaged, weight_paths
from . import Architecture
from .runtime import Floats

_MICROSOFT = "com.microsoft"
_WEIGHTS_FILE = "weights.bin"
_BLOCK = 64


class _Weights:
    """A folder's tensors, read one at a time so that a large model need not fit in memory."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._paths: dict[str, Path] = {}
        for path in weight_paths(folder):
            try:
                with safe_open(path, "np") as file:
                    self._paths |= dict.fromkeys(file.keys(), path)
            except (OSError, SafetensorError) as error:
                raise damaged(path, error) from None

    def __contains__(self, name: str) -> bool:
        return name in self._paths

    def __getitem__(self, name: str) -> Floats:
        if name not in self:
            raise InputError(
                f"the weights in {self._folder} lack {name}, which config.json calls for. "
                "Save the whole model again."
            )
        with safe_open(self._paths[name], "np") as file:
            tensor: Floats = file.get_tensor(name).astype(np.float32)
        if not np.isfinite(tensor).all():
            raise InputError(
                f"{name} in {self._folder} holds values that are not finite. "
                "If the model was fine-tuned, train it again with a lower learning rate."
            )
        return tensor


class _Graph:
    """Collects nodes. Large constants go straight to a file, which has no 2 GB limit."""

    def __init__(self, data: BinaryIO) -> None:
        self._data = data
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant.{len(self.constants)}"
        if array.nbytes < 1024:
            self.constants.append(onnx.numpy_helper.from_array(array, name))
            return name
        self._data.write(bytes(-self._data.tell() % 4096))  # whole pages can be mapped
        tensor = TensorProto(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=TensorProto.EXTERNAL,
        )
        place = {"location": _WEIGHTS_FILE, "offset": self._data.tell(), "length": array.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self._data.write(array.tobytes())
        self.constants.append(tensor)
        return name

    def add(self, op: str, *inputs: Any, also: Sequence[str] = (), **attributes: Any) -> str:
        """Add a node whose inputs are names or arrays, and name its first output."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"{op}.{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, names, [output, *also], **attributes))
        return output


class _Llama:
    def __init__(self, graph: _Graph, weights: _Weights, shape: Architecture, exact: bool) -> None:
        self.graph, self.weights, self.shape, self.exact = graph, weights, shape, exact
        angles = np.outer(np.arange(shape.context), shape.frequencies)
        self.rotary = [graph.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]

    def write(self) -> None:
        add = self.graph.add
        state = add("Gather", self.weights["model.embed_tokens.weight"], "tokens")
        for index in range(self.shape.layers):
            layer = f"model.layers.{index}"
            state = add("Add", state, self.attention(state, layer, index))
            if index == self.shape.layers - 1:  # from here on, only the last token matters
                state = add("Gather", state, np.array([-1], np.int64), axis=1)
            state = add("Add", state, self.feed_forward(state, layer))
        # transformers also keeps a saved head that differs, though the configuration ties it.
        tied = self.shape.tied and "lm_head.weight" not in self.weights
        head = "model.embed_tokens" if tied else "lm_head"
        (logits,) = self.project(self.norm(state, "model.norm"), [head])
        self.graph.nodes.append(helper.make_node("Identity", [logits], ["logits"]))

    def attention(self, state: str, layer: str, index: int) -> str:
        normal = self.norm(state, f"{layer}.input_layernorm")
        (packed,) = self.project(normal, [f"{layer}.self_attn.{part}_proj" for part in "qkv"])
        caches = (2 * index, 2 * index + 1)
        mixed = self.graph.add(
            "GroupQueryAttention",
            *(packed, "", ""),
            *(f"past.{cache}" for cache in caches),
            *("last", "longest", *self.rotary),
            also=[f"present.{cache}" for cache in caches],
            domain=_MICROSOFT,
            num_heads=self.shape.heads,
            kv_num_heads=self.shape.kv_heads,
            do_rotary=1,
        )
        return self.project(mixed, [f"{layer}.self_attn.o_proj"])[0]

    def feed_forward(self, state: str, layer: str) -> str:
        add = self.graph.add
        normal = self.norm(state, f"{layer}.post_attention_layernorm")
        gate, up = self.project(normal, [f"{layer}.mlp.gate_proj"], [f"{layer}.mlp.up_proj"])
        hidden = add("Mul", add("QuickGelu", gate, domain=_MICROSOFT, alpha=1.0), up)  # SiLU
        return self.project(hidden, [f"{layer}.mlp.down_proj"])[0]

    def norm(self, state: str, name: str) -> str:
        scale = self.weights[f"{name}.weight"]
        return self.graph.add(
            "SimplifiedLayerNormalization", state, scale, axis=-1, epsilon=self.shape.epsilon
        )

    def project(self, value: str, *groups: Sequence[str]) -> list[str]:
        """Apply linear layers to `value`. Those of one group give one joined output."""
        add = self.graph.add
        matrices = [np.vstack([self.weights[f"{name}.weight"] for name in g]) for g in groups]
        if self.exact:
            outputs = [add("MatMul", value, matrix.T) for matrix in matrices]
        else:
            outputs = _eight_bit_products(self.graph, value, matrices)
        for index, group in enumerate(groups):
            if f"{group[0]}.bias" in self.weights:
                bias = np.concatenate([self.weights[f"{name}.bias"] for name in group])
                outputs[index] = add("Add", outputs[index], bias)
        return outputs


def _eight_bit_products(graph: _Graph, value: str, matrices: Sequence[Floats]) -> list[str]:
    """Multiply `value` by each matrix in 8-bit integers, with one scale per token and per output.

    A few activations are far larger than the rest, and would round all others to zero. Rotating
    both factors by a Hadamard matrix spreads them out and leaves the product as it is. This is
    faster than the scale per block of ``MatMulNBits``, and no less exact. Since integer sums do
    not round and no scale spans two tokens, a row's result does not depend on the other rows.
    """
    add = graph.add
    width = matrices[0].shape[1]
    rotation = _hadamard(int(np.gcd(width, _BLOCK)))
    blocks = add("Reshape", value, np.array([0, -1, len(rotation)], np.int64))
    rotated = add("Reshape", add("MatMul", blocks, rotation), np.array([0, -1, width], np.int64))
    peak = add("ReduceMax", add("Abs", rotated), axes=[-1])
    peak = add("Max", peak, np.array(1e-20, np.float32))
    step, zero = np.array(1 / 127, np.float32), np.array(128, np.uint8)
    small = add("QuantizeLinear", add("Div", rotated, peak), step, zero)
    outputs = []
    for matrix in matrices:
        matrix = (matrix.reshape(-1, len(rotation)) @ rotation).reshape(matrix.shape)
        steps = np.maximum(np.abs(matrix).max(axis=1), 1e-20) / np.float32(127)
        whole = np.rint(matrix / steps[:, None]).astype(np.int8).T
        product = add("MatMulIntegerToFloat", small, whole, step, steps, zero, domain=_MICROSOFT)
        outputs.append(add("Mul", product, peak))
    return outputs


def _hadamard(size: int) -> Floats:
    matrix = np.ones((1, 1))
    while len(matrix) < size:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]]) / np.sqrt(2)
    return matrix.astype(np.float32)


def write_graph(folder: Path, shape: Architecture, target: Path, *, exact: bool) -> None:
    """Write the graph to the file `target`, with 8-bit weights unless `exact`."""
    with target.with_name(_WEIGHTS_FILE).open("wb") as data:
        graph = _Graph(data)
        _Llama(graph, _Weights(folder), shape, exact).write()
    declare = helper.make_tensor_value_info
    inputs = [
        declare("tokens", TensorProto.INT64, ["rows", "new"]),
        declare("last", TensorProto.INT32, ["rows"]),
        declare("longest", TensorProto.INT32, []),
    ]
    outputs = [declare("logits", TensorProto.FLOAT, None)]
    cache: list[str | int] = ["rows", shape.kv_heads, "capacity", shape.head_size]
    for index in range(2 * shape.layers):
        inputs.append(declare(f"past.{index}", TensorProto.FLOAT, cache))
        outputs.append(declare(f"present.{index}", TensorProto.FLOAT, cache))
    _save(helper.make_graph(graph.nodes, "decoder", inputs, outputs, graph.constants), target)


def write_probe(target: Path) -> None:
    """Write a graph that multiplies the largest 8-bit values, and gives the error of the sums."""
    size = 64
    graph = _Graph(io.BytesIO())
    product = graph.add("MatMulInteger", "rows", np.full((size, 8), 127, np.int8))
    error = graph.add("Sub", product, np.array(255 * 127 * size, np.int32))
    inputs = [helper.make_tensor_value_info("rows", TensorProto.UINT8, [8, size])]
    outputs = [helper.make_tensor_value_info(error, TensorProto.INT32, None)]
    _save(helper.make_graph(graph.nodes, "probe", inputs, outputs, graph.constants), target)


def _save(graph: Any, target: Path) -> None:
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
    target.write_bytes(model.SerializeToString())
