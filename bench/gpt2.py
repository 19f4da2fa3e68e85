"""gpt2.py FOLDER PROMPT --tokens=N: what examples/gpt2.lua does, with PyTorch and Transformers."""
import sys
import time

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

folder, prompt, count = sys.argv[1], sys.argv[2], int(sys.argv[3].partition("=")[2])
device = "cuda" if torch.cuda.is_available() else "cpu"
torch.set_grad_enabled(False)
tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModelForCausalLM.from_pretrained(folder).to(device).eval()

tokens, cache, text, times = torch.tensor([tokenizer.encode(prompt)], device=device), None, prompt, []
for _ in range(count):
    answer = model(tokens, past_key_values=cache, use_cache=True)
    scores, candidates = (answer.logits[:, -1] / 0.8).topk(40)
    tokens, cache = candidates.gather(1, torch.multinomial(scores.softmax(-1), 1)), answer.past_key_values
    text += tokenizer.decode(tokens[0])
    times.append(time.perf_counter())
print(text, flush=True)
if count > 2:
    print(f"{(count - 2) / (times[-1] - times[1]):.1f} tokens a second on {device}", file=sys.stderr)
