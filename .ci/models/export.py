"""Exports a small Llama-style model, such as SmolLM2, for the tests and benchmarks that need real weights.

The usual exporters need PyTorch, which takes longer to install than those tests take to run.

    python export.py HuggingFaceTB/SmolLM2-135M-Instruct FOLDER q8 gguf
"""

import argparse
import json
import shutil
from pathlib import Path

import ml_dtypes  # Imported for its effect: it teaches NumPy bfloat16.
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from to_gguf import write_gguf
from to_onnx import write_onnx

WRITERS = {
    "q4": ("onnx/model_q4.onnx", lambda *args: write_onnx(*args, bits=4)),
    "q8": ("onnx/model_quantized.onnx", lambda *args: write_onnx(*args, bits=8)),
    "gguf": ("model.gguf", write_gguf),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("folder", type=Path)
parser.add_argument("formats", nargs="+", choices=WRITERS)
args = parser.parse_args()

(args.folder / "onnx").mkdir(parents=True, exist_ok=True)
for name in ["config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json"]:
    shutil.copyfile(hf_hub_download(args.model, name), args.folder / name)
config = json.loads((args.folder / "config.json").read_text())
if config["model_type"] != "llama" or config.get("rope_scaling") or not config["tie_word_embeddings"]:
    parser.error("only Llama models with tied embeddings and no RoPE scaling can be exported")
weights = load_file(hf_hub_download(args.model, "model.safetensors"))
for form in args.formats:
    path, write = WRITERS[form]
    write(config, weights, args.folder / path)
