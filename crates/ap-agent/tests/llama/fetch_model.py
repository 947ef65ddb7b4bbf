"""Downloads SmolLM2-135M-Instruct and writes it as GGUF. Usage: fetch_model.py OUTPUT

llama.cpp's own converter needs PyTorch, and conda-forge does not ship it.
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the bfloat16 in which the weights are stored)
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

Json = dict[str, Any]
Weights = NDArray[np.float32]


def download_json(name: str) -> Json:
    content: Json = json.loads(Path(hf_hub_download(MODEL, name)).read_bytes())
    return content


def head_size(config: Json) -> int:
    return int(config["hidden_size"] // config["num_attention_heads"])


def write_architecture(writer: gguf.GGUFWriter, config: Json) -> None:
    for write, key in [
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_rope_freq_base, "rope_theta"),
        (writer.add_bos_token_id, "bos_token_id"),
        (writer.add_eos_token_id, "eos_token_id"),
    ]:
        write(config[key])
    writer.add_rope_dimension_count(head_size(config))


def write_tokenizer(writer: gguf.GGUFWriter, tokenizer: Json) -> None:
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(by_id)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_add_bos_token(False)
    writer.add_token_list([by_id[number] for number in range(len(by_id))])
    writer.add_token_types(kinds)
    writer.add_token_merges(tokenizer["model"]["merges"])


def interleave_halves(weights: Weights, size: int) -> Weights:
    """Transformers rotates rows half a head apart together; llama.cpp, neighbours."""
    rows = np.arange(len(weights))
    head, place = np.divmod(rows, size)
    reordered: Weights = weights[head * size + place // 2 + place % 2 * (size // 2)]
    return reordered


def write_weights(writer: gguf.GGUFWriter, config: Json) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for source, stored in load_file(hf_hub_download(MODEL, "model.safetensors")).items():
        name = names[source.removesuffix(".weight")] + ".weight"
        weights = stored.astype(np.float32)
        if name.endswith(("attn_q.weight", "attn_k.weight")):
            weights = interleave_halves(weights, head_size(config))
        if weights.ndim == 1:
            writer.add_tensor(name, weights)
        else:
            kind = gguf.GGMLQuantizationType.Q8_0
            writer.add_tensor(name, gguf.quantize(weights, kind), raw_dtype=kind)


def main(output: Path) -> None:
    config = download_json("config.json")
    unfinished = output.with_suffix(".part")
    writer = gguf.GGUFWriter(unfinished, "llama")
    write_architecture(writer, config)
    write_tokenizer(writer, download_json("tokenizer.json"))
    write_weights(writer, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.replace(output)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
