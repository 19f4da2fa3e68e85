"""ndimage, against SciPy's."""

import numpy as np
from scipy import ndimage

from recorder import lua, ulps
from values import COMPLEX, FLOATS, ordinary, widened

MODES = ["reflect", "constant", "nearest", "mirror", "wrap", "grid-constant", "grid-mirror", "grid-wrap"]
DOUBLE, BYTE = np.dtype("float64"), np.dtype("uint8")


def image_of(recorder, dtype, shape):
    return recorder.rng.integers(0, 256, shape).astype(dtype) if dtype == BYTE else ordinary(recorder.rng, dtype, shape)


def expecter(group, image, allowance, name="a"):
    """Gives a function that expects SciPy's result, from the options that both take."""
    def expect(function, *arguments, **options):
        from_one = {key: np.add(value, 1).tolist() if key in ("axis", "axes") else value for key, value in options.items()}
        text = ", ".join([name] + [lua(argument) for argument in arguments] + [lua(from_one)])
        group.expect(f"gpu.ndimage.{function}({text})",
                     lambda: refusing(getattr(ndimage, function), widened(image), *arguments, **options)
                     .astype(options.get("output", image.dtype)), allowance)
    return expect


def refusing(function, *arguments, **options):
    try:
        return function(*arguments, **options)
    except RuntimeError as error:
        raise ValueError from error


def record_filters(recorder, dtype, mode):
    rng, a = recorder.rng, image_of(recorder, dtype, (13, 11))
    group = recorder.group(f"filters, {mode}", a=a, e=a[:0])
    expect, edges = expecter(group, a, ulps(16, 32)), dict(mode=mode, cval=2)
    expect("correlate", rng.integers(-2, 4, (3, 2)) / 4, origin=[1, 0], **edges)
    expect("convolve", rng.integers(-2, 4, (3, 2)) / 4, origin=[0, -1], **edges)
    expect("convolve", rng.integers(0, 3, (9, 8)) / 64, **edges)
    expect("gaussian_filter", [0.6, 1.1], **edges)
    expect("gaussian_filter", 9, order=2, axes=[1], output="complex64" if dtype in COMPLEX else "float32", **edges)
    expect("uniform_filter", [4, 3], origin=[-1, 1], **edges)
    expect("sobel", axis=0, **edges)
    expect("laplace", **edges)
    expect("minimum_filter", 3, **edges)
    expect("maximum_filter", footprint=[[1, 0, 1], [0, 1, 1]], **edges)
    expect("median_filter", [2, 3], origin=[0, 1], **edges)
    expect("median_filter", footprint=(rng.random((9, 9)) < 0.9).tolist(), **edges)
    expect("median_filter", [13, 11], **edges)
    expect("gaussian_filter", [1, 1, 1])
    expect("uniform_filter", 3, origin=2)
    expect("median_filter")
    expecter(group, a[:0], None, "e")("uniform_filter", 3)


def record_coordinates(recorder, dtype, mode, order):
    rng, a = recorder.rng, image_of(recorder, dtype, (14, 17))
    places = np.concatenate([rng.uniform(-40, 50, (2, 300)), rng.uniform(-2, 17, (2, 300)), rng.integers(-70, 70, (2, 300)) / 2], 1)
    group = recorder.group(f"map_coordinates, order {order}, {mode}", a=a, places=places + 1)
    # A sample may lie on the edge between two integers.
    close = (lambda answer: 0) if order == 0 else ulps(64, 32)
    output = dict(output="float64") if dtype == BYTE and order > 0 else {}
    options = dict(order=order, mode=mode, cval=3, **output)
    group.expect(f"gpu.ndimage.map_coordinates(a, places, {lua(options)})",
                 lambda: ndimage.map_coordinates(widened(a), places, **options).astype(output.get("output", dtype)),
                 None if order == 0 else close)


def record_geometry(recorder, dtype, mode, order):
    a, volume = image_of(recorder, dtype, (14, 17)), image_of(recorder, dtype, (15, 3, 16))
    group = recorder.group(f"geometry, order {order}, {mode}", a=a, volume=volume)
    options, close = dict(order=order, mode=mode), ulps(256, 32)
    expect = expecter(group, a, close)
    expect("rotate", 31.7, **options)
    expect("rotate", -90, **options)
    expect("zoom", [1.7, 0.62], **options)
    expect("zoom", 1.37, grid_mode=True, **options)
    expecter(group, volume, close, "volume")("rotate", 200.3, axes=[2, 0], reshape=False, **options)
    # Positions count from 1 on both sides of the matrix.
    matrix, offset = np.array([[0.93, 0.217], [-0.311, 1.07]]), np.array([1.03, -0.471])
    shifted = offset + 1 - matrix.sum(1)
    homogeneous = np.vstack([np.column_stack([matrix, shifted]), [0, 0, 1]])
    for text, arguments in [(f"{lua(matrix)}, {lua(shifted)}", (matrix, offset)), (lua(homogeneous), (matrix, offset)),
                            ("{ 0.77, 1.31 }, { 0.23, -0.31 }", (np.diag([0.77, 1.31]),))]:
        group.expect(f"gpu.ndimage.affine_transform(a, {text}, {lua(dict(output_shape=[9, 20], **options))})",
                     lambda: ndimage.affine_transform(widened(a), *arguments, output_shape=(9, 20), **options).astype(dtype), close)


def record(recorder):
    pick = recorder.pick
    record_filters(recorder, pick(FLOATS + COMPLEX), pick(MODES))
    record_filters(recorder, BYTE, pick(MODES))
    for mode in MODES:
        record_coordinates(recorder, pick([DOUBLE, FLOATS[0], BYTE]), mode, pick([0, 1, 3]))
    record_geometry(recorder, pick(FLOATS + COMPLEX[1:] + [BYTE]), pick(MODES), pick([0, 1, 3]))
