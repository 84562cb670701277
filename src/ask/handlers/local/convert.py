"""Makes a GGUF file from the BF16 safetensors of a small Llama or Granite model, without PyTorch."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from ask.handlers.local.models import Recipe

Json = dict[str, Any]
Tensor = NDArray[np.float32]

_NAMES = {
    "embed_tokens": "token_embd",
    "norm": "output_norm",
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
    "mlp.gate_proj": "ffn_gate",
    "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
    "shared_mlp.output_linear": "ffn_down",
}
_HEADS = {"attn_q": "num_attention_heads", "attn_k": "num_key_value_heads"}


def convert(recipe: Recipe, folder: Path, target: Path, progress: Callable[[int, int], None]) -> None:
    config = _json(folder / "config.json")
    writer = gguf.GGUFWriter(target, recipe.architecture)
    _add_shape(writer, recipe, config)
    _add_tokenizer(writer, recipe, config, folder)
    for source, weights in _read(folder / "model.safetensors", progress):
        for name, tensor in _arranged(source, weights, config):
            # The embedding is also the output layer, where coarser weights cost the most.
            kind = "F32" if tensor.ndim == 1 else "Q8_0" if name == "token_embd" else recipe.quantization
            dtype = gguf.GGMLQuantizationType[kind]
            writer.add_tensor(f"{name}.weight", gguf.quants.quantize(tensor, dtype), raw_dtype=dtype)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _add_shape(writer: gguf.GGUFWriter, recipe: Recipe, config: Json) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    if recipe.architecture == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _add_tokenizer(writer: gguf.GGUFWriter, recipe: Recipe, config: Json, folder: Path) -> None:
    tokenizer = _json(folder / "tokenizer.json")
    tokens = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    texts, kinds = zip(*(tokens[number] for number in range(config["vocab_size"])), strict=True)
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(recipe.pre_tokenizer)
    writer.add_token_list(texts)
    writer.add_token_types(kinds)
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    if recipe.template_file:
        writer.add_chat_template((folder / recipe.template_file).read_text(encoding="utf-8"))
    else:
        writer.add_chat_template(_json(folder / "tokenizer_config.json")["chat_template"])


def _read(path: Path, progress: Callable[[int, int], None]) -> Iterator[tuple[str, Tensor]]:
    """The tensors of a safetensors file, one at a time. Its own library cannot give BF16 to NumPy."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        header.pop("__metadata__", None)
        start, done = file.tell(), 0
        total = path.stat().st_size - start
        for name, entry in header.items():
            if entry["dtype"] != "BF16":
                raise ValueError(f"{name} is {entry['dtype']}, not BF16")
            first, last = entry["data_offsets"]
            file.seek(start + first)
            # BF16 is the upper half of a float32.
            wide = np.left_shift(np.frombuffer(file.read(last - first), "<u2"), 16, dtype=np.uint32)
            yield name, wide.view(np.float32).reshape(entry["shape"])
            done += last - first
            progress(done, total)


def _arranged(source: str, tensor: Tensor, config: Json) -> Iterator[tuple[str, Tensor]]:
    """A tensor under the names, and in the order of rows, that llama.cpp expects."""
    part, block = source.removeprefix("model.").removesuffix(".weight"), ""
    if part.startswith("layers."):
        _, number, part = part.split(".", 2)
        block = f"blk.{number}."
    if part == "shared_mlp.input_linear":
        yield from zip((f"{block}ffn_gate", f"{block}ffn_up"), np.split(tensor, 2), strict=True)
        return
    name = _NAMES[part]
    if name in _HEADS:  # Transformers rotates the two halves of a head, and llama.cpp neighbouring rows
        tensor = tensor.reshape(config[_HEADS[name]], 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
    yield block + name, tensor
