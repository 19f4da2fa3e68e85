"""The peers' versions of sweep_work.lua."""


def shifted_add(xp, a):
    return a[1:] + a[:-1]


def mixed_add(xp, a):
    return xp.asarray(a, dtype=xp.float32) + a


def pointer_add(xp, a, b):
    return a + b


def stack_columns(xp, a):
    return xp.stack([a, a + 1, a + 2], 1)


def permuted_add(xp, a, b, order):
    return (a.permute(order) if xp.__name__ == "torch" else a.transpose(order)) + b


def sum_over(xp, a, axes):
    return a.sum(axes)


def argmax_over(xp, a, axes):
    return a.argmax(axes[0])


def cumsum_over(xp, a, axes):
    return a.cumsum(axes[0])


def laplacian(u):
    return u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1]


def box_sum(xp, u):
    shifts = slice(None, -2), slice(1, -1), slice(2, None)
    first, *others = (u[rows, columns] for rows in shifts for columns in shifts)
    return sum(others, first)


def cube_stencil(xp, u):
    return (u[:-2, 1:-1, 1:-1] + u[2:, 1:-1, 1:-1] + u[1:-1, :-2, 1:-1] + u[1:-1, 2:, 1:-1]
            + u[1:-1, 1:-1, :-2] + u[1:-1, 1:-1, 2:] - 6 * u[1:-1, 1:-1, 1:-1])


def heat(xp, start, steps):
    u = start.copy()
    for _ in range(steps[0]):
        u[1:-1, 1:-1] += 0.2 * laplacian(u)
    return u


def conjugate_gradients(xp, source, steps):
    padded = xp.zeros_like(source)
    direction = padded[1:-1, 1:-1]
    residual = source[1:-1, 1:-1].copy()
    x, norm = xp.zeros_like(residual), (residual * residual).sum()
    direction[...] = residual
    for _ in range(steps[0]):
        product = -laplacian(padded)
        step, old_norm = norm / (direction * product).sum(), norm
        x += step * direction
        residual -= step * product
        norm = (residual * residual).sum()
        direction[...] = residual + norm / old_norm * direction
    return x


def k_means(xp, points, steps):
    clusters = 8
    centres, numbers = points[:clusters], xp.arange(clusters)
    for _ in range(steps[0]):
        offsets = points[:, None] - centres
        nearest = (offsets * offsets).sum(2).argmin(1)
        members = (nearest[:, None] == numbers).astype(xp.float32)
        centres = members.T @ points / members.sum(0)[:, None]
    return centres
