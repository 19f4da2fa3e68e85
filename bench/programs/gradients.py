"""The programs of gradients.lua for JAX. Each gives the gradient, and then the value."""
import jax

from inputs import cast, noise, size, xp

MID, LO, HI = slice(1, -1), slice(None, -2), slice(2, None)


def gradient_of(loss):
    return lambda *arguments: jax.value_and_grad(loss)(*arguments)[::-1]


def grad_formula():
    return (gradient_of(lambda x: (xp.tanh(x) * xp.exp(-0.5 * x * x) + 0.25 * x).sum()),
            noise((size(1 << 27, 1 << 23, 1001),), 1, "float32"))


grad_kernel = grad_formula


def grad_softmax_loss():
    rows, classes = size(32768, 2048, 13), size(4096, 1024, 17)

    def loss(logits, labels):
        shifted = logits - jax.lax.stop_gradient(logits.max(1, keepdims=True))
        return (xp.log(xp.exp(shifted).sum(1, keepdims=True)) - xp.take_along_axis(shifted, labels, 1)).mean()
    return gradient_of(loss), 8 * noise((rows, classes), 1, "float32"), cast(noise((rows, 1), 2) * classes, "int64")


def grad_stencil_loop():
    n, steps = size(4096, 512, 19), size(20, 20, 4)

    def step(_, u):
        middle = u[MID, MID]
        return u.at[MID, MID].set(middle + 0.1 * (u[LO, MID] + u[HI, MID] + u[MID, LO] + u[MID, HI] - 4 * middle)
                                  + 0.01 * middle * (1 - middle))

    def loss(initial, target):
        return ((jax.lax.fori_loop(0, steps, step, initial) - target) ** 2).sum()
    return gradient_of(loss), noise((n, n), 1, "float32"), noise((n, n), 2, "float32")
