"""Writes pytorch.safetensors, which holds what PyTorch gives for the cases below. From the root:

    build/venv-models/bin/python spec/nn/record_pytorch.py

Case N has its call in Lua as metadata under "N", and the tensors "N.a1", "N.a2" ... (arguments), "N.y" (the
result), "N.dy" (a cotangent) and "N.d1", "N.d2" ... (gradients). Arguments are exact in every float dtype,
and the rest is worked out in float64. Labels count from 1 there.
"""
import json
import math

import torch
import torch.nn.functional as F
from safetensors.torch import save_file

torch.manual_seed(0)
torch.set_default_dtype(torch.float64)
tensors, calls = {}, {}


def x(*shape, scale=1.0):
    return (torch.randint(-64, 65, shape) / 32 * scale).requires_grad_()


def constant(*shape):
    return x(*shape).detach()


def positive(*shape):
    return constant(*shape).abs().clamp(1 / 32)


def labels(count, *shape):
    return torch.randint(count, shape)


def attention(q, k, v, attn_mask=None, is_causal=False, scale=None):
    """With is_causal the last query sees the last key."""
    if is_causal:
        seen = torch.ones(q.shape[-2], k.shape[-2], dtype=torch.bool).tril(k.shape[-2] - q.shape[-2])
        attn_mask = seen if attn_mask is None else attn_mask & seen
    return F.scaled_dot_product_attention(q, k, v, attn_mask, scale=scale, enable_gqa=q.ndim > 2)


def case(name, *arguments, **options):
    number, arrays = len(calls) + 1, []

    def in_lua(value, key=None):
        if torch.is_tensor(value):
            arrays.append(value)
            stored = value.detach().clone()
            tensors[f"{number}.a{len(arrays)}"] = (
                stored + 1 if value.dtype == torch.int64 else stored.half() if value.is_floating_point() else stored)
            return f"a[{len(arrays)}]"
        if isinstance(value, (list, tuple)):
            return "{" + ", ".join(map(in_lua, value)) + "}"
        if key in ("dim", "ignore_index", "padding_idx") and value >= 0:
            value += 1
        return "nil" if value is None else json.dumps(value)

    words = [in_lua(each) for each in arguments]
    if options:
        words.append("{" + ", ".join(f"{'axis' if k == 'dim' else k} = {in_lua(v, k)}" for k, v in options.items()) + "}")
    calls[str(number)] = f"{name}({', '.join(words)})"
    y = (attention if name == "attention" else getattr(F, name))(*arguments, **options)
    dy = constant(*y.shape)
    y.backward(dy)
    tensors.update({f"{number}.y": y.detach().contiguous(), f"{number}.dy": dy.half()})
    tensors.update({f"{number}.d{k}": a.grad.contiguous() for k, a in enumerate(arrays, 1) if a.requires_grad})


case("linear", x(2, 3, 40), x(5, 40), x(5))
case("linear", x(1, 1, 40), x(5, 40), x(5))
case("linear", x(6), x(4, 6))
case("embedding", labels(5, 2, 6), x(5, 3))
case("embedding", labels(3, 8), x(3, 2), padding_idx=1)
case("conv2d", x(2, 3, 6, 7), x(4, 3, 3, 3), x(4), padding=1)
case("conv2d", x(2, 4, 8, 7), x(6, 2, 3, 2), None, [2, 3], [0, 2], [2, 1], 2)
case("conv2d", x(3, 5, 5), x(3, 1, 2, 4), x(3), padding="same", groups=3)
case("conv1d", x(2, 2, 11), x(3, 2, 4), x(3), stride=3, padding=5)
case("conv3d", x(1, 2, 4, 3, 5), x(2, 2, 2, 3, 2), stride=[1, 1, 2], padding=[0, 1, 0])
case("conv_transpose2d", x(2, 3, 4, 3), x(3, 2, 3, 3), x(2), 2, 1, 1)
case("conv_transpose2d", x(1, 4, 3, 3), x(4, 1, 2, 3), stride=[3, 1], groups=2, dilation=2, output_padding=[2, 0])
case("max_pool2d", x(2, 2, 7, 8).detach().round().requires_grad_(), 3, 2, 1)
case("max_pool2d", x(2, 7, 8), [2, 3], dilation=[2, 1], ceil_mode=True)
case("avg_pool2d", x(2, 2, 6, 7), 3, 2, 1, True)
case("avg_pool2d", x(2, 6, 7), [3, 2], padding=1, count_include_pad=False)
case("avg_pool2d", x(1, 1, 5, 4), 2, divisor_override=3)
case("layer_norm", x(3, 2, 40), [40], x(40), x(40))
case("layer_norm", x(3, 2, 5), [2, 5], eps=0.5)
case("rms_norm", x(3, 40), [40], x(40), 1e-3)
case("batch_norm", x(3, 2, 4, 2), constant(2), positive(2), x(2), x(2))
case("batch_norm", x(5, 3, 4), None, None, x(3), x(3), True)
case("softmax", x(3, 40, scale=4), dim=-1)
case("softmax", x(4, 3, scale=512), dim=0)
case("log_softmax", x(2, 40, 3, scale=4), dim=1)
case("relu", x(40).detach().round().requires_grad_())
case("gelu", x(40, scale=2))
case("gelu", x(40, scale=2), approximate="tanh")
case("silu", x(40, scale=4))
case("sigmoid", x(40, scale=4))
case("sigmoid", x(8, scale=1024))
case("cross_entropy", x(6, 40, scale=4), labels(40, 6))
case("cross_entropy", x(5, 3, 2), labels(3, 5, 2), positive(3), ignore_index=1, label_smoothing=0.25)
case("cross_entropy", x(4, 3, scale=512), labels(3, 4), reduction="none")
case("cross_entropy", x(4, 3), positive(4, 3).requires_grad_(), reduction="sum", label_smoothing=0.25)
case("cross_entropy", x(5), labels(5))
case("mse_loss", x(4, 5), x(4, 5))
case("mse_loss", x(4), x(4), reduction="none")
case("attention", x(2, 2, 5, 8), x(2, 2, 5, 8), x(2, 2, 5, 8), is_causal=True)
case("attention", x(2, 4, 1, 8), x(2, 2, 40, 8), x(2, 2, 40, 3), is_causal=True)
case("attention", x(1, 4, 3, 4), x(2, 2, 6, 4), x(2, 2, 6, 5), is_causal=True, scale=0.25)
case("attention", x(5, 4), x(3, 4), x(3, 2), is_causal=True)
case("attention", x(2, 3, 4), x(2, 5, 4), x(2, 5, 4), attn_mask=x(3, 5))
case("attention", x(2, 3, 4), x(1, 4, 4), x(1, 4, 2), attn_mask=torch.tensor([[1, 0, 1, 1], [0] * 4, [0, 0, 1, 0]]).bool())
case("attention", x(2, 1, 4), x(2, 3, 4), x(2, 3, 2), attn_mask=torch.tensor([[[0.5, -math.inf, 0]], [[-math.inf] * 3]]))

# What has no gradient, or changes its arguments. These have names in place of numbers.
images, mean, variance = constant(4, 3, 5), constant(3), positive(3)
tensors.update({"running.x": images, "running.mean": mean.clone(), "running.var": variance.clone()})
F.batch_norm(images, mean, variance, training=True, momentum=0.25)
tensors.update({"running.new_mean": mean, "running.new_var": variance})

tensors["pooled.x"] = constant(2, 6, 7)
tensors["pooled.positions"] = F.max_pool2d(tensors["pooled.x"], 3, 2, 1, return_indices=True)[1] + 1

tensors["descent.start"], tensors["descent.gradients"] = constant(7), constant(6, 7)
for name, make in {
    "sgd": lambda p: torch.optim.SGD(p, lr=0.1, weight_decay=0.2),
    "momentum": lambda p: torch.optim.SGD(p, lr=0.1, momentum=0.9, weight_decay=0.2),
    "adamw": lambda p: torch.optim.AdamW(p),
    "tuned": lambda p: torch.optim.AdamW(p, lr=0.1, betas=(0.5, 0.75), eps=0.01, weight_decay=0.3),
}.items():
    weights = tensors["descent.start"].clone()
    optimizer = make([weights])
    for step, gradient in enumerate(tensors["descent.gradients"], 1):
        weights.grad = gradient
        optimizer.step()
        if step == 3:
            optimizer.param_groups[0]["lr"] /= 2
    tensors[f"descent.{name}"] = weights

save_file(tensors, "spec/nn/pytorch.safetensors", calls)
