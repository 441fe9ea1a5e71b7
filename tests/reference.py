"""Slow, plain versions of the geometry, straight from its definitions."""

import math
from fractions import Fraction

import numpy as np


def quads_by_lod(section_quads):
    vertices = [section_quads + 1]
    while vertices[-1] > 2:
        vertices.append(math.ceil(vertices[-1] / 2))
    return [count - 1 for count in vertices]


def mip(heights, section_quads, quads):
    source = heights.tolist()
    rows, columns = ((side - 1) // section_quads * quads + 1 for side in heights.shape)
    result = np.zeros((rows, columns), np.uint16)
    for j in range(rows):
        for i in range(columns):
            (z, v), (x, u) = divmod(j * section_quads, quads), divmod(i * section_quads, quads)
            corners = [(z, x, (quads - u) * (quads - v)), (z, x + 1, u * (quads - v))]
            corners += [(z + 1, x, (quads - u) * v), (z + 1, x + 1, u * v)]
            total = sum(source[row][column] * weight for row, column, weight in corners if weight)
            result[j, i] = math.floor(Fraction(total, quads * quads) + Fraction(1, 2))
    return result


def normals(heights, spacing, height_scale):
    h = heights.tolist()
    result = np.zeros((*heights.shape, 2), np.uint8)
    for z, x in np.ndindex(heights.shape):
        left, right = max(x - 1, 0), min(x + 1, heights.shape[1] - 1)
        up, down = max(z - 1, 0), min(z + 1, heights.shape[0] - 1)
        dx = (h[z][right] - h[z][left]) * height_scale / ((right - left) * spacing[0])
        dz = (h[down][x] - h[up][x]) * height_scale / ((down - up) * spacing[1])
        length = math.sqrt(dx * dx + 1 + dz * dz)
        result[z, x] = 128 + round(-127 * dx / length), 128 + round(-127 * dz / length)
    return result


def surface(coarse, shape):
    """A mesh's height at each vertex of a finer grid over the same ground."""
    h = coarse.tolist()
    result = np.zeros(shape)
    for z, x in np.ndindex(shape):
        at_z, at_x = z * (len(h) - 1) / (shape[0] - 1), x * (len(h[0]) - 1) / (shape[1] - 1)
        j, i = min(int(at_z), len(h) - 2), min(int(at_x), len(h[0]) - 2)
        v, u = at_z - j, at_x - i
        side = h[j][i + 1] if u >= v else h[j + 1][i]
        result[z, x] = h[j][i] * (1 - max(u, v)) + side * abs(u - v) + h[j + 1][i + 1] * min(u, v)
    return result


def per_section(grid, quads, pick):
    down, across = ((side - 1) // quads for side in grid.shape)
    return np.array(
        [
            [
                pick(grid[z * quads : (z + 1) * quads + 1, x * quads : (x + 1) * quads + 1])
                for x in range(across)
            ]
            for z in range(down)
        ]
    )


def bilinear(grid, z, x):
    j, i = np.minimum(z.astype(int), grid.shape[0] - 2), np.minimum(x.astype(int), grid.shape[1] - 2)
    v, u = z - j, x - i
    return (grid[j, i] * (1 - u) + grid[j, i + 1] * u) * (1 - v) + (
        grid[j + 1, i] * (1 - u) + grid[j + 1, i + 1] * u
    ) * v
