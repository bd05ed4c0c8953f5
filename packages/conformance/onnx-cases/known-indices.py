"""Indices that are constants, for which slices and plain copies take the place of checks and kernels."""
import numpy as np

from record import Family

cases = Family(__file__)
random = cases.random


def coordinates(*axes):
    return np.stack(np.meshgrid(*axes, indexing="ij"), -1).astype(np.int64)


uneven = coordinates([0, 1], [0, 1, 2])
uneven[1, 2, 1] = 3
for name, indices in {
    "block": coordinates([1, 2], [0, 2], [1, 2, 3]),
    "rows": coordinates([0, 2], [3]),
    "one": np.array([2, 1]),
    "backwards": coordinates([2, 1], [0, 1]),
    "from-end": coordinates([-2, -1], [0, 1]),
    "gaps-differ": coordinates([0], [0, 1, 3]),
    "last-differs": uneven,
}.items():
    updates = random(*indices.shape[:-1], *(3, 4, 5)[indices.shape[-1] :])
    cases.op(f"ScatterND/known-{name}", [random(3, 4, 5), indices, updates], constant=[1])
cases.op("ScatterND/known-outside", [random(3, 4), coordinates([0], [3, 4]), random(1, 2)], constant=[1], why="4 is outside")

lengths = [random(2, length) for length in (5, 3, 4)]
for name, indices in {"one": 2, "last": [[-1]], "several": [2, -3, 0]}.items():
    cases.op(f"Gather/known-{name}", [lengths, np.array(indices)], constant=[1], attributes={"axis": 1})
for name, indices in {"one": 3, "several": [0, -4]}.items():
    why = "the index is outside the second run's axis"
    cases.op(f"Gather/known-outside-{name}", [lengths, np.array(indices)], constant=[1], attributes={"axis": 1}, why=why)

cases.write()
