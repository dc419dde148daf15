"""Download a Llama-family checkpoint from Hugging Face, and save it as GGUF for llama.cpp."""

import argparse
import json
from dataclasses import dataclass, fields
from pathlib import Path

import ml_dtypes  # noqa: F401  Importing it teaches NumPy the checkpoint's bfloat16.
import numpy
from gguf import (
    MODEL_ARCH,
    GGMLQuantizationType,
    GGUFWriter,
    SpecialVocab,
    TensorNameMap,
    TokenType,
    quantize,
)
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import safe_open

Weights = NDArray[numpy.float32]


@dataclass(frozen=True)
class Shape:
    """The entries of config.json that llama.cpp needs."""

    hidden_size: int
    intermediate_size: int
    max_position_embeddings: int
    num_attention_heads: int
    num_hidden_layers: int
    num_key_value_heads: int
    rms_norm_eps: float
    rope_theta: float

    @property
    def head_size(self) -> int:
        return self.hidden_size // self.num_attention_heads

    @classmethod
    def read(cls, path: Path) -> "Shape":
        entries = json.loads(path.read_bytes())
        return cls(**{field.name: entries[field.name] for field in fields(cls)})

    def describe(self, target: GGUFWriter) -> None:
        target.add_embedding_length(self.hidden_size)
        target.add_feed_forward_length(self.intermediate_size)
        target.add_context_length(self.max_position_embeddings)
        target.add_head_count(self.num_attention_heads)
        target.add_block_count(self.num_hidden_layers)
        target.add_head_count_kv(self.num_key_value_heads)
        target.add_layer_norm_rms_eps(self.rms_norm_eps)
        target.add_rope_freq_base(self.rope_theta)
        target.add_rope_dimension_count(self.head_size)


def copy_vocabulary(folder: Path, target: GGUFWriter) -> None:
    source = json.loads((folder / "tokenizer.json").read_bytes())
    tokens: dict[int, tuple[str, TokenType]] = {
        number: (text, TokenType.NORMAL) for text, number in source["model"]["vocab"].items()
    }
    for added in source["added_tokens"]:
        tokens[added["id"]] = (added["content"], TokenType.CONTROL)
    texts, kinds = zip(*(tokens[number] for number in range(len(tokens))))
    target.add_token_list(texts)
    target.add_token_types(kinds)
    # These name the byte-pair algorithm, and the way that SmolLM splits text before it.
    target.add_tokenizer_model("gpt2")
    target.add_tokenizer_pre("smollm")
    target.add_add_bos_token(False)
    SpecialVocab(folder, load_merges=True).add_to_gguf(target, quiet=True)


def pair_rotary_rows(weights: Weights, head_size: int) -> Weights:
    """Transformers rotates row i of a head with row i + half, and llama.cpp with its neighbour."""
    half = head_size // 2
    order = [
        head + row + side
        for head in range(0, len(weights), head_size)
        for row in range(half)
        for side in (0, half)
    ]
    return weights[order]


def copy_tensors(folder: Path, shape: Shape, target: GGUFWriter) -> None:
    renamed = TensorNameMap(MODEL_ARCH.LLAMA, shape.num_hidden_layers)
    with safe_open(folder / "model.safetensors", framework="numpy") as source:
        for key in source.keys():
            layer = renamed[key.removesuffix(".weight")]
            weights: Weights = source.get_tensor(key).astype(numpy.float32)
            if layer.endswith(("attn_q", "attn_k")):
                weights = pair_rotary_rows(weights, shape.head_size)
            # llama.cpp takes the norms' vectors only at full precision.
            kind = GGMLQuantizationType.Q8_0 if weights.ndim > 1 else GGMLQuantizationType.F32
            target.add_tensor(f"{layer}.weight", quantize(weights, kind), raw_dtype=kind)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", help="the model's name at Hugging Face")
    parser.add_argument("folder", type=Path, help="where to download it")
    parser.add_argument("output", type=Path, help="the GGUF file to write")
    options = parser.parse_args()

    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        hf_hub_download(options.repository, name, local_dir=options.folder)

    shape = Shape.read(options.folder / "config.json")
    target = GGUFWriter(options.output, arch="llama")
    shape.describe(target)
    copy_vocabulary(options.folder, target)
    copy_tensors(options.folder, shape, target)
    target.write_header_to_file()
    target.write_kv_data_to_file()
    target.write_tensors_to_file()
    target.close()


if __name__ == "__main__":
    main()
