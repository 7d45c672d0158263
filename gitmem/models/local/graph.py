"""An ONNX graph from the weights of a BERT or RoBERTa, as many models are published only for torch."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from gitmem.models.reply import Unavailable

FAMILIES = ("bert", "roberta", "xlm-roberta")
INPUTS = ("input_ids", "token_type_ids")
Weights = Mapping[str, Any]
_BERT_HEAD, _ROBERTA_HEAD = ("pooler.dense", "classifier"), ("classifier.dense", "classifier.out_proj")


def can_build(config: Mapping[str, Any]) -> bool:
    usual = config.get("hidden_act", "gelu"), config.get("position_embedding_type", "absolute")
    return config.get("model_type") in FAMILIES and usual == ("gelu", "absolute")


def build(config: Mapping[str, Any], weights: Weights, *, quantise: bool = True) -> onnx.ModelProto:
    """It takes one text without padding. It gives a classifier's logits, or else a vector for each token."""
    named = {name.removeprefix("bert.").removeprefix("roberta."): value for name, value in weights.items()}
    graph = _Graph(named, float(config.get("layer_norm_eps", 1e-12)), quantise)
    try:
        hidden = graph.embeddings(first=0 if config["model_type"] == "bert" else config.get("pad_token_id", 1) + 1)
        for number in range(config["num_hidden_layers"]):
            hidden = graph.layer(f"encoder.layer.{number}", hidden, config["num_attention_heads"])
        result = graph.classifier(hidden) if any(name.startswith("classifier.") for name in named) else hidden
    except KeyError as error:
        raise Unavailable(f"its files lack {error}") from None
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in INPUTS]
    output = helper.make_tensor_value_info(result, TensorProto.FLOAT, None)
    return helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=8,
    )


class _Graph:
    """Operators of the domain com.microsoft are onnxruntime's fused ones."""

    def __init__(self, weights: Weights, epsilon: float, quantise: bool) -> None:
        self.weights, self.epsilon, self.quantise = weights, epsilon, quantise
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return str(self.constants[-1].name)

    def node(self, operator: str, inputs: list[str], **attributes: Any) -> str:
        self.nodes.append(helper.make_node(operator, inputs, [f"n{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def weight(self, name: str) -> Any:
        return np.asarray(self.weights[name], np.float32)

    def embeddings(self, first: int) -> str:
        """`first` is the position that the model gives the first token."""
        words = self.weight("embeddings.word_embeddings.weight")
        if self.quantise:  # most of a multilingual model is this table
            steps = np.maximum(np.abs(words).max(axis=1, keepdims=True), 1e-12) / 127
            found = self.node("Gather", [self.constant(np.round(words / steps).astype(np.int8)), "input_ids"])
            scales = self.node("Gather", [self.constant(steps), "input_ids"])
            found = self.node("Mul", [self.node("Cast", [found], to=TensorProto.FLOAT), scales])
        else:
            found = self.node("Gather", [self.constant(words), "input_ids"])
        positions = self.constant(self.weight("embeddings.position_embeddings.weight")[first:])
        length = self.node("Shape", ["input_ids"], start=1)
        found = self.node("Add", [found, self.node("Slice", [positions, self.constant([0]), length])])
        sides = self.constant(self.weight("embeddings.token_type_embeddings.weight"))
        return self.normalised("embeddings.LayerNorm", found, self.node("Gather", [sides, "token_type_ids"]))

    def layer(self, name: str, hidden: str, heads: int) -> str:
        parts = [self.linear(f"{name}.attention.self.{part}", hidden) for part in ("query", "key", "value")]
        attended = self.node("MultiHeadAttention", parts, domain="com.microsoft", num_heads=heads)
        attended = self.linear(f"{name}.attention.output.dense", attended)
        hidden = self.normalised(f"{name}.attention.output.LayerNorm", attended, hidden)
        wide = self.node("Gelu", [self.linear(f"{name}.intermediate.dense", hidden)], domain="com.microsoft")
        return self.normalised(f"{name}.output.LayerNorm", self.linear(f"{name}.output.dense", wide), hidden)

    def classifier(self, hidden: str) -> str:
        names = _BERT_HEAD if "classifier.weight" in self.weights else _ROBERTA_HEAD
        first = self.node("Gather", [hidden, self.constant(0)], axis=1)
        return self.linear(names[1], self.node("Tanh", [self.linear(names[0], first, exact=True)]), exact=True)

    def linear(self, name: str, given: str, *, exact: bool = False) -> str:
        matrix, bias = self.weight(f"{name}.weight").T, self.constant(self.weight(f"{name}.bias"))
        if exact or not self.quantise:
            return self.node("Add", [self.node("MatMul", [given, self.constant(matrix)]), bias])
        steps = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / 63  # seven bits: with eight, AVX2 overflows
        small = self.constant(np.round(matrix / steps).astype(np.int8))
        return self.node(
            "DynamicQuantizeMatMul", [given, small, self.constant(steps), "", bias], domain="com.microsoft"
        )

    def normalised(self, name: str, first: str, second: str) -> str:
        """Of their sum."""
        scale, bias = (self.constant(self.weight(f"{name}.{part}")) for part in ("weight", "bias"))
        total = self.node("Add", [first, second])
        return self.node("LayerNormalization", [total, scale, bias], epsilon=self.epsilon)
