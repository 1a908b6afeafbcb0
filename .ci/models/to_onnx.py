"""A Llama decoder as an ONNX graph, with the inputs and outputs that transformers.js expects."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

BLOCK = 32
ORT = "com.microsoft"


class Graph:
    def __init__(self, config, weights, bits):
        self.config, self.weights, self.bits = config, weights, bits
        self.proto = helper.make_model(
            helper.make_graph([], "llama", [], []),
            ir_version=10,
            opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(ORT, 1)],
        )
        self.graph = self.proto.graph

    def constant(self, array):
        name = f"constant{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
        return name

    def op(self, kind, inputs, outputs=None, **attributes):
        outputs = outputs or [f"value{len(self.graph.node)}"]
        self.graph.node.append(helper.make_node(kind, inputs, outputs, **attributes))
        return outputs[0]

    def norm(self, x, name):
        scale = self.constant(self.weights[f"{name}.weight"].astype(np.float32))
        return self.op("SimplifiedLayerNormalization", [x, scale], axis=-1, epsilon=self.config["rms_norm_eps"])

    def linear(self, x, name, outputs=None):
        """Rounds each block of weights to the nearest of 2^bits levels, scaled by the block's largest."""
        rows, columns = self.weights[f"{name}.weight"].shape
        blocks = self.weights[f"{name}.weight"].astype(np.float32).reshape(rows, -1, BLOCK)
        middle = 2 ** (self.bits - 1)
        scales = np.take_along_axis(blocks, np.abs(blocks).argmax(-1)[..., None], -1) / -middle
        levels = np.clip(np.rint(blocks / np.where(scales == 0, 1, scales)) + middle, 0, 2 * middle - 1)
        levels = levels.astype(np.uint8)
        packed = levels[..., ::2] | levels[..., 1::2] << 4 if self.bits == 4 else levels
        inputs = [x, self.constant(packed), self.constant(scales[..., 0])]
        shape = {"K": columns, "N": rows, "bits": self.bits, "block_size": BLOCK}
        return self.op("MatMulNBits", inputs, outputs, domain=ORT, accuracy_level=4, **shape)

    def attention(self, x, layer, positions):
        heads, kv_heads = self.config["num_attention_heads"], self.config["num_key_value_heads"]
        past, present = ([f"{when}.{layer}.{part}" for part in ("key", "value")] for when in ("past_key_values", "present"))
        for ports, names, length in ((self.graph.input, past, "past"), (self.graph.output, present, "total")):
            shape = ["batch_size", kv_heads, f"{length}_sequence_length", self.config["hidden_size"] // heads]
            ports.extend(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in names)
        qkv = [self.linear(x, f"model.layers.{layer}.self_attn.{part}_proj") for part in "qkv"]
        settings = {"num_heads": heads, "kv_num_heads": kv_heads, "do_rotary": 1}
        mixed = self.op("GroupQueryAttention", qkv + past + positions, [f"attention{layer}", *present], domain=ORT, **settings)
        return self.linear(mixed, f"model.layers.{layer}.self_attn.o_proj")

    def feed_forward(self, x, name):
        gate = self.linear(x, f"{name}.gate_proj")
        silu = self.op("Mul", [gate, self.op("Sigmoid", [gate])])
        return self.linear(self.op("Mul", [silu, self.linear(x, f"{name}.up_proj")]), f"{name}.down_proj")

    def positions(self):
        """The last four inputs of GroupQueryAttention: two sequence lengths and the rotary tables."""
        size = self.config["hidden_size"] // self.config["num_attention_heads"]
        rates = float(self.config["rope_theta"]) ** -(np.arange(0, size, 2) / size)
        angles = np.outer(np.arange(self.config["max_position_embeddings"]), rates)
        one = self.constant([1])
        last = self.op("Sub", [self.op("ReduceSum", ["attention_mask", one], keepdims=0), one])
        total = self.op("Gather", [self.op("Shape", ["attention_mask"]), self.constant(1)])
        lengths = [self.op("Cast", [length], to=TensorProto.INT32) for length in (last, total)]
        return lengths + [self.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]


def write_onnx(config, weights, path, bits):
    g = Graph(config, weights, bits)
    for name, length in (("input_ids", "sequence_length"), ("attention_mask", "total_sequence_length")):
        g.graph.input.append(helper.make_tensor_value_info(name, TensorProto.INT64, ["batch_size", length]))
    logits = ["batch_size", 1, config["vocab_size"]]
    g.graph.output.append(helper.make_tensor_value_info("logits", TensorProto.FLOAT, logits))
    positions = g.positions()
    table = g.constant(weights["model.embed_tokens.weight"].astype(np.float16))
    x = g.op("Cast", [g.op("Gather", [table, "input_ids"])], to=TensorProto.FLOAT)
    for layer in range(config["num_hidden_layers"]):
        name = f"model.layers.{layer}"
        x = g.op("Add", [x, g.attention(g.norm(x, f"{name}.input_layernorm"), layer, positions)])
        x = g.op("Add", [x, g.feed_forward(g.norm(x, f"{name}.post_attention_layernorm"), f"{name}.mlp")])
    # Generation reads only the last position's logits.
    last = g.op("Gather", [x, g.constant([-1])], axis=1)
    g.linear(g.norm(last, "model.norm"), "model.embed_tokens", ["logits"])
    onnx.save(g.proto, path)
