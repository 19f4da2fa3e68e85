"""reference.py FOLDER: fetches two published models into FOLDER, and writes beside them what their reference
implementations give, for published.lua to compare.
"""
import pathlib
import sys

import numpy as np
import timm
import torch
from huggingface_hub import snapshot_download
from PIL import Image
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM, AutoTokenizer

TEXTS = [
    "Alan Turing's machine wasn't built; they'd   only  described it in 1936.\n\n\tSo?  ",
    "naïve café — “quoted” x² ½ 3.14159 $1,000 C:\\path \"a\" I'M o'clock ''tis\r\nend",
    "Привет, мир! 你好，世界。 こんにちは 한국어 مرحبا، بالعالم नमस्ते ελληνικά 😀👍🏽 e\u0301 a\u00a0\u00a0b → ∑",
    pathlib.Path("docs/internals/design.md").read_text(),
]

folder = pathlib.Path(sys.argv[1])
snapshot_download("distilbert/distilgpt2", local_dir=folder / "distilgpt2",
                  allow_patterns=["model.safetensors", "config.json", "vocab.json", "merges.txt", "tokenizer*.json"])
snapshot_download("timm/resnet18.a1_in1k", local_dir=folder / "resnet18",
                  allow_patterns=["model.safetensors", "config.json"])
torch.set_grad_enabled(False)

tokenizer = AutoTokenizer.from_pretrained(folder / "distilgpt2")
model = AutoModelForCausalLM.from_pretrained(folder / "distilgpt2").eval()
tensors = {f"ids{k}": torch.tensor(tokenizer.encode(text, verbose=False)) for k, text in enumerate(TEXTS, 1)}
notes = {f"text{k}": text for k, text in enumerate(TEXTS, 1)}
tensors["logits"] = model(tensors["ids1"][None]).logits
notes["prompt"] = "The history of the telescope begins"
prompt = tokenizer(notes["prompt"], return_tensors="pt")
notes["continued"] = tokenizer.decode(model.generate(**prompt, max_new_tokens=40, do_sample=False)[0])

network = timm.create_model("resnet18.a1_in1k").eval()
network.load_state_dict(load_file(folder / "resnet18/model.safetensors"))
rows, columns = np.mgrid[:333, :500]
rings = np.hypot(rows - 160, columns - 260)
pixels = np.stack([np.sin(rings / 9), np.cos(rings / 14), np.sin(rows / 40 + columns / 70)], 2) * 120 + 128
Image.fromarray(pixels.astype("uint8")).save(folder / "rings.png")
prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
tensors["prepared"] = prepare(Image.open(folder / "rings.png"))[None].contiguous()
tensors["scores"] = network(tensors["prepared"])
save_file(tensors, folder / "reference.safetensors", notes)

names = timm.data.ImageNetInfo()
(folder / "resnet18/labels.txt").write_text("".join(names.index_to_description(k) + "\n" for k in range(1000)))
