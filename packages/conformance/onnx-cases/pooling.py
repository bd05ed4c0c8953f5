import numpy as np
from record import Family, node

cases = Family(__file__)
random = cases.random

WINDOWS = [
    ("padded", (1, 5, 5, 6), {"kernel_shape": [3, 2], "strides": [2, 1], "pads": [1, 0, 2, 1]}),
    ("same-lower", (2, 2, 5, 5), {"kernel_shape": [2, 3], "strides": [1, 2], "auto_pad": "SAME_LOWER"}),
    ("ceil", (1, 2, 6, 5), {"kernel_shape": [3, 2], "strides": [2, 2], "pads": [1, 1, 1, 1], "ceil_mode": 1}),
    ("dilated", (1, 2, 11), {"kernel_shape": [3], "strides": [3], "dilations": [2], "ceil_mode": 1}),
    ("large", (1, 2, 6, 6), {"kernel_shape": [5, 5], "pads": [2, 2, 2, 2]}),
    ("whole", (2, 3, 2, 3), {"kernel_shape": [2, 3]}),
    ("volume", (1, 2, 4, 3, 4), {"kernel_shape": [3, 2, 2], "strides": [2, 1, 2], "pads": [1, 0, 0, 1, 1, 0]}),
]
for name, image, attributes in WINDOWS:
    cases.op(f"MaxPool/{name}", [random(*image)], outputs=2, attributes=attributes)
    cases.op(f"AveragePool/{name}", [random(*image)], attributes=attributes)
    cases.op(f"AveragePool/{name}-counting", [random(*image)], attributes=attributes | {"count_include_pad": 1})
for p, (name, image, attributes) in enumerate(WINDOWS[:3], 1):
    cases.op(f"LpPool/{name}", [random(*image)], attributes=attributes | {"p": p})

window = WINDOWS[0][2]
cases.op("MaxPool/column-major", [random(2, 2, 4, 3)], outputs=2, attributes=window | {"storage_order": 1}, opset=8)
cases.op("MaxPool/int8-ties", [random(1, 2, 4, 4, dtype="int8", low=-4, high=0)], outputs=2, attributes=window)
cases.op("MaxPool/uint8", [random(1, 2, 4, 4, dtype="uint8", low=0, high=256)], attributes=window)
cases.op("MaxPool/no-batches", [random(0, 2, 4, 4)], attributes=window)
cases.op("MaxPool/other-rank", [random(1, 2, 4)], attributes=window, why="the window has two axes")
cases.op("MaxPool/no-stride", [random(1, 2, 4)], attributes={"kernel_shape": [2], "strides": [0]}, why="a stride of 0")
cases.op("LpPool/no-norm", [random(1, 2, 4)], attributes={"kernel_shape": [2], "p": 0}, why="p is 0")

signals = [random(1, 2, length) for length in (6, 7, 8, 13)]
rounding = {"kernel_shape": [3], "strides": [2], "pads": [1, 1], "ceil_mode": 1}
cases.op("MaxPool/open", [signals], attributes=rounding, opset=10)
cases.op("AveragePool/open", [signals], attributes=rounding | {"count_include_pad": 1})
for name in ["GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool"]:
    cases.op(f"{name}/open", [signals], opset=7)
    cases.op(f"{name}/volume", [random(2, 5, 2, 3, 2)])

halving = {"kernel_shape": [2, 2], "strides": [2, 2]}
for name, shape in [("least", {}), ("shape", {"shape": np.int64([2, 2, 5, 4])})]:
    nodes = [node("MaxPool", ["x"], ["most", "at"], **halving), node("MaxUnpool", ["most", "at", *shape], ["y"], **halving)]
    cases.graph(f"MaxUnpool/{name}", nodes, {"x": random(2, 2, 4 + len(shape), 4)}, shape)
cases.op("MaxUnpool/outside", [random(1, 1, 1, 1), np.int64([[[[4]]]])], attributes=halving, why="position 4 of 4")

cases.write()
