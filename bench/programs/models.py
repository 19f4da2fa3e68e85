"""The programs of models.lua for PyTorch, as its users write them for speed.

Each makes its own use of torch.compile: with CUDA graphs where launches bound it, and for a large
training step around the model and its loss, beside the fused optimizer.
"""
import itertools

import torch
import torch.nn.functional as F

import inputs
from inputs import noise, size

COMPILES, BF16 = inputs.PEER == "torch.compile", torch.bfloat16
WIDTH, HEADS = size(768, 768, 32), size(12, 12, 4)
torch.backends.cudnn.benchmark = True


def program(make):
    """Starts the values of `random` anew, and allows TF32 only where the name says so."""
    def started():
        global seeds
        seeds = itertools.count(1)
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = make.__name__.endswith("tf32")
        run = make()
        run.is_prepared = True
        return (run,)
    return started


def random(shape, deviation, dtype=torch.float32):
    return ((noise(shape, next(seeds)) - 0.5) * (12 ** 0.5 * deviation)).to(dtype)


def labels(shape, count):
    return (noise(shape, 0) * count).long()


def jit(function, fixed=None):
    """With the tensors whose addresses are fixed, it uses CUDA graphs."""
    if not COMPILES:
        return function
    for tensor in fixed or []:
        torch._dynamo.mark_static_address(tensor)
    compiled = torch.compile(function, dynamic=False, mode="reduce-overhead" if fixed else None)

    def call():
        if fixed:
            torch.compiler.cudagraph_mark_step_begin()
        return compiled()
    return call


def changing_state(run):
    run.changes_state = True
    return run


class GPT2:
    def __init__(self, vocabulary):
        def norm():
            return [torch.ones(WIDTH, dtype=BF16), torch.zeros(WIDTH, dtype=BF16)]

        def dense(outputs, inputs):
            return [random((outputs, inputs), 0.02, BF16), torch.zeros(outputs, dtype=BF16)]
        self.tokens, self.last = random((vocabulary, WIDTH), 0.02, BF16), norm()
        self.places = random((size(1024, 1024, 32), WIDTH), 0.02, BF16)
        self.blocks = [[norm(), norm(), dense(3 * WIDTH, WIDTH), dense(WIDTH, WIDTH), dense(4 * WIDTH, WIDTH),
                        dense(WIDTH, 4 * WIDTH)] for _ in range(size(12, 2, 1))]

    def parameters(self):
        return [self.tokens, self.places, *self.last, *(p for block in self.blocks for layer in block for p in layer)]

    def caches(self, batch, length):
        return [[random((batch, HEADS, length, WIDTH // HEADS), 1, BF16) for _ in "kv"] for _ in self.blocks]

    def transform(self, x, attend):
        batch, length, _ = x.shape
        for number, (first, second, qkv, out, up, down) in enumerate(self.blocks):
            heads = F.linear(F.layer_norm(x, (WIDTH,), *first), *qkv).view(batch, length, 3, HEADS, -1)
            attended = attend(number, *heads.permute(2, 0, 3, 1, 4).unbind(0))
            x = x + F.linear(attended.transpose(1, 2).reshape(batch, length, WIDTH), *out)
            x = x + F.linear(F.gelu(F.linear(F.layer_norm(x, (WIDTH,), *second), *up), approximate="tanh"), *down)
        return x

    def logits(self, x):
        return F.linear(F.layer_norm(x, (WIDTH,), *self.last), self.tokens)


@program
def gpt2_decode():
    length, span, model = size(288, 288, 16), size(64, 64, 8), GPT2(size(50257, 50257, 101))
    caches, token, first = model.caches(1, length), torch.tensor([[6]]), length - span
    places, at, slots = itertools.cycle(range(first, length)), torch.tensor([first]), torch.arange(length)

    def sliced():
        place = next(places)

        def attend(block, q, k, v):
            keys, values = caches[block]
            keys[:, :, place:place + 1], values[:, :, place:place + 1] = k, v
            return F.scaled_dot_product_attention(q, keys[:, :, :place + 1], values[:, :, :place + 1])
        logits = model.logits(model.transform(F.embedding(token, model.tokens) + model.places[place], attend)[:, -1])
        token.copy_(logits.argmax(-1, keepdim=True))
        return logits

    def masked():
        is_seen = (slots <= at).view(1, 1, 1, length)

        def attend(block, q, k, v):
            keys, values = caches[block]
            keys[:, :, at], values[:, :, at] = k, v
            return F.scaled_dot_product_attention(q, keys, values, attn_mask=is_seen)
        x = F.embedding(token, model.tokens) + F.embedding(at, model.places)
        logits = model.logits(model.transform(x, attend)[:, -1])
        token.copy_(logits.argmax(-1, keepdim=True))
        at.copy_(torch.where(at >= length - 1, first, at + 1))
        return logits
    fixed = [*model.parameters(), *itertools.chain(*caches), token, at, slots]
    run = changing_state(jit(masked, fixed) if COMPILES else sliced)
    run.warm_runs = span  # some of its attention kernels are planned for each length
    return run


@program
def gpt2_prefill():
    batch, length, model = size(8, 1, 2), size(1024, 256, 16), GPT2(size(50257, 50257, 101))
    caches, tokens = model.caches(batch, length), labels((batch, length), len(model.tokens))

    def attend(block, q, k, v):
        caches[block][0].copy_(k)
        caches[block][1].copy_(v)
        return F.scaled_dot_product_attention(q, k, v, is_causal=True)
    return jit(lambda: model.logits(
        model.transform(F.embedding(tokens, model.tokens) + model.places[:length], attend)[:, -1]))


def training(parameters, loss_of):
    optimizer = torch.optim.AdamW([p.requires_grad_() for p in parameters], lr=1e-3, fused=True)

    def step():
        optimizer.zero_grad()
        loss = loss_of()
        loss.backward()
        optimizer.step()
        return loss.detach()
    return changing_state(step)


@program
def gpt2_train_step():
    shape, vocabulary = (size(16, 1, 2), size(1024, 128, 16)), size(50304, 50304, 128)
    tokens, model = labels(shape, vocabulary), GPT2(vocabulary)
    targets = tokens.roll(-1, 1).ravel()

    def loss_of():
        x = model.transform(F.embedding(tokens, model.tokens) + model.places[:shape[1]],
                            lambda _, q, k, v: F.scaled_dot_product_attention(q, k, v, is_causal=True))
        return F.cross_entropy(model.logits(x).view(-1, vocabulary), targets)
    return training(model.parameters(), jit(loss_of))


def perceptron(batch, widths, is_small):
    x, classes, parameters = random((batch, widths[0]), 1), labels((batch,), widths[-1]), []
    for before, after in zip(widths, widths[1:]):
        parameters += [random((after, before), before ** -0.5), torch.zeros(after)]

    def loss_of(given):
        h = x
        for k in range(0, len(given), 2):
            h = F.linear(h.relu() if k else h, given[k], given[k + 1])
        return F.cross_entropy(h, classes)
    if not COMPILES:
        return training(parameters, lambda: loss_of(parameters))

    # backward() and an optimizer's step() would break the graph in three.
    means, squares = ([torch.zeros_like(p) for p in parameters] for _ in range(2))
    count = torch.zeros(())

    def whole_step():
        gradients, loss = torch.func.grad_and_value(loss_of)(parameters)
        count.add_(1)
        for weight, gradient, mean, square in zip(parameters, gradients, means, squares):
            mean.copy_(0.9 * mean + 0.1 * gradient)
            square.copy_(0.999 * square + 0.001 * gradient * gradient)
            change = (mean / (1 - 0.9 ** count)) / ((square / (1 - 0.999 ** count)).sqrt() + 1e-8)
            weight.sub_(1e-3 * (change + 0.01 * weight))
        return loss
    return changing_state(jit(whole_step, [*parameters, *means, *squares, count, x, classes] if is_small else None))


def wide_perceptron():
    widths = size([1024, 4096, 4096, 10], [512, 1024, 1024, 10], [16, 32, 32, 10])
    return perceptron(size(4096, 512, 32), widths, False)


@program
def mlp_train_step():
    return wide_perceptron()


@program
def mlp_train_step_tf32():
    return wide_perceptron()


@program
def small_mlp_train_step():
    return perceptron(64, [64, 128, 10], True)


@program
def layernorm_gelu_residual():
    shape = size((16384, 4096), (1024, 4096), (16, 256))
    x, weight, bias = random(shape, 1, BF16), random(shape[1:], 1, BF16), random(shape[1:], 1, BF16)
    return jit(lambda: x + F.gelu(F.layer_norm(x, shape[1:], weight, bias), approximate="tanh"))


@program
def attention():
    q, k, v = (random(size((8, 16, 2048, 64), (1, 8, 1024, 64), (2, 2, 32, 8)), 1, BF16) for _ in "qkv")
    return jit(lambda: F.scaled_dot_product_attention(q, k, v, is_causal=True))


def residual_block():
    shape = size((64, 64, 56, 56), (4, 64, 56, 56), (2, 4, 8, 8))
    channels, x = shape[1], random(shape, 1)

    def layer():
        weight = random((channels, channels, 3, 3), (9 * channels) ** -0.5)
        statistics = [torch.full((channels,), value) for value in (0.1, 1.1, 0.9, 0.1)]
        return lambda images: F.batch_norm(F.conv2d(images, weight, padding=1), *statistics)
    first, second = layer(), layer()
    return jit(lambda: F.relu(second(F.relu(first(x))) + x))


@program
def conv_block():
    return residual_block()


@program
def conv_block_tf32():
    return residual_block()


@program
def topk_search():
    width, count = size(384, 384, 16), size(64, 64, 4)
    rows, queries = random((size(1000000, 50000, 2000), width), width ** -0.5), random((count, width), width ** -0.5)
    return jit(lambda: (queries @ rows.T).topk(10)[0])
