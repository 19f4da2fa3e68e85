-- Writes spec/grad/jax_gradients.txt, which has a line for each case with a form in JAX. From the root:
--
--   GPUOPS_TEST_COMMAND=gpuops GPUOPS_TEST_PYTHON=build/venv/bin/python gpuops spec/grad/record_jax.lua
--
-- A line is the case's text in JAX, a tab, and the real and imaginary parts of the gradient.
local cases = require "spec.grad.cases"
local python = require "spec.support.python"
local temp = require "spec.support.temp"

local words = {}
for _, case in ipairs(cases) do
    if case.in_jax then
        table.move({ case.input, table.concat(cases.input(case.input).shape, ","), case.in_jax }, 1, 3, #words + 1,
            words)
    end
end

temp.write("spec/grad/jax_gradients.txt", python.run([[
    import jax
    jax.config.update("jax_enable_x64", True)
    from jax import numpy as jnp
    from jax.scipy import special

    def pattern(shape, phase, is_complex):
        k = np.arange(1, np.prod(shape, dtype=int) + 1)
        return (np.sin(k * k * 0.9 + phase) + (1j * np.cos(k * 2.3 + phase) if is_complex else 0)).reshape(shape)

    print("# JAX", jax.__version__)
    for name, shape, text in zip(*[iter(sys.argv[1:])] * 3):
        shape = [int(extent) for extent in shape.split(",")]
        def loss(x):
            y = eval(text, dict(vars(jnp), special=special, x=x, w=1.5 + jnp.array(pattern(shape, 2, False))))
            return (pattern(y.shape, 3, jnp.iscomplexobj(y)).conj() * y).real.sum()
        x = pattern(shape, 1, name in "zcd")
        # JAX's gradient is the conjugate of PyTorch's.
        gradient = np.conj(jax.grad(loss)(jnp.array(0.5 + 0.4 * x if name == "p" else x))).ravel()
        print(text + "\t" + " ".join(f"{part:.12g}" for z in gradient for part in (z.real, z.imag)))
]], table.unpack(words)))
