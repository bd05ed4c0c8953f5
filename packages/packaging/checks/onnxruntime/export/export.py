"""Exports a model of the hub into a folder that transformers.js loads: export.py NAME TASK FOLDER

TASK is one of Optimum's, or `genai` for the graph of fused operators that onnxruntime-genai's builder writes.
"""
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
from optimum.exporters.onnx import main_export
from transformers import AutoConfig, AutoTokenizer, GenerationConfig

# transformers.js uses only the decoder that holds both of these.
UNUSED = {"decoder_model", "decoder_with_past_model"}


def build_fused(name, out):
    options = ["-m", name, "-o", out, "-c", out / "cache", "-p", "fp32", "-e", "cpu", "--extra_options", "hf_token=false"]
    subprocess.run([sys.executable, "-m", "onnxruntime_genai.models.builder", *options], check=True, cwd=out)
    for kind in (AutoConfig, GenerationConfig):
        kind.from_pretrained(name).save_pretrained(out)


def export(name, task, folder):
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        out = Path(scratch)
        if task == "genai":
            build_fused(name, out)
        else:
            main_export(name, out, task=task, do_validation=False)
        if (out / "tokenizer_config.json").exists():
            # transformers.js reads tokenizer.json, and looks for a chat template in the configuration.
            AutoTokenizer.from_pretrained(name).save_pretrained(out, save_jinja_files=False)
        (folder / "onnx").mkdir(parents=True, exist_ok=True)
        for file in out.glob("*.json"):
            file.replace(folder / file.name)
        for file in out.glob("*.onnx"):
            if file.stem not in UNUSED:
                # Loading and saving takes any external data into the one file.
                onnx.save(onnx.load(file), out / "whole")
                (out / "whole").replace(folder / "onnx" / file.name)


if __name__ == "__main__":
    name, task, folder = sys.argv[1:]
    Path(folder).parent.mkdir(parents=True, exist_ok=True)
    export(name, task, Path(folder).resolve())
