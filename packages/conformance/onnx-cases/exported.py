"""Patterns that exporters write, and sizes that come from data. Most have enough runs for a size to become open."""
import numpy as np
from onnx import TensorProto, helper

from record import Family, node

cases = Family(__file__)
random = cases.random

group_norm = [
    node("Reshape", ["x", "groups"], ["split"]),
    node("InstanceNormalization", ["split", "scale", "bias"], ["normalized"]),
    node("Shape", ["x"], ["shape"]),
    node("Reshape", ["normalized", "shape"], ["y"]),
]
for name, shape, groups in [("groups", (2, 6, 2), [0, 3, -1]), ("parts-of-channels", (2, 4, 3), [0, 3, -1]), ("other-batches", (2, 6, 2), [4, 3, -1])]:
    constants = {"groups": np.int64(groups), "scale": random(3), "bias": random(3)}
    cases.graph(f"InstanceNormalization/of-{name}", group_norm, [{"x": random(*shape, width)} for width in (3, 5)], constants)

lengths = (5, 3, 7, 2, 1, 0, 9)
cases.op("Range/fed-limits", [np.int64(0), [np.int64(n) for n in (*lengths, -4)], np.int64(2)], constant=[0, 2])
for name, start in {"to-a-size": 0, "from-a-half": 0.5}.items():
    nodes = [node("Size", ["x"], ["size"]), node("Cast", ["size"], ["limit"], to=1), node("Range", ["start", "limit", "step"], ["y"])]
    cases.graph(f"Range/floats-{name}", nodes, [{"x": random(n)} for n in lengths], {"start": np.float32(start), "step": np.float32(1)})
shapes = [(2, 6), (3, 4), (4, 3), (-1, 2), (6, -1), (12, 1), (6, 2), (0, 4)]
cases.op("Reshape/fed-shapes", [random(3, 4), [np.int64(shape) for shape in shapes]])
cases.op("Slice/fed-bounds", [random(9), *([np.int64([at]) for at in own] for own in [(2, 3, 4, 5, 3, 7), (6, 8, 9, 5, 20, 4)])])
cases.op("Expand/fed-too-large", [random(1), [np.int64([n, n + 1]) for n in (2, 3, 5, 2**16)]], why="too large")
cases.op("Expand/fed-wrapping", [random(1), [np.int64([n, n, n]) for n in (2, 3, 5, 2**30)]], why="too large")
cases.op("TopK/fed-counts", [random(2, 9), [np.int64([n]) for n in lengths]], outputs=2)
cases.op("TopK/fed-too-many", [random(2, 9), [np.int64([n]) for n in (3, 4, 5, 10)]], outputs=2, why="10 of 9")
cases.op("ReverseSequence/open", [[random(n, 2, 3) for n in (5, 3, 7)], [np.int64([n, 2]) for n in (5, 3, 6)]])
cases.op("ReverseSequence/open-too-long", [[random(n, 2) for n in (5, 3)], np.int64([4, 2])], why="4 of 3")
cases.graph(
    "NonZero/sizes-across",
    [
        node("Shape", ["x"], ["shape"]),
        node("NonZero", ["x"], ["columns"]),
        node("Transpose", ["columns"], ["places"]),
        node("ConstantOfShape", ["shape"], ["zeros"]),
        node("GatherND", ["values", "places"], ["picked"]),
        node("ScatterND", ["zeros", "places", "picked"], ["y"]),
    ],
    [{"x": random(3, n, dtype="bool"), "values": random(3, n)} for n in (5, 3, 7, 4)],
)

signals = [random(1, 2, n) for n in (12, 7, 21, 3, 41)]
for name, scale in {"third": 1 / 3, "half": 0.5, "triple": 3}.items():
    cases.op(f"Resize/open-linear-{name}", [signals, None, np.float32([1, 1, scale])], constant=[2], attributes={"mode": "linear"})
for placement in "half_pixel", "pytorch_half_pixel":
    sizes = [np.int64([1, 2, n]) for n in (5, 16, 8, 10, 1)]
    attributes = {"mode": "linear", "coordinate_transformation_mode": placement}
    cases.op(f"Resize/open-linear-{placement}", [signals, None, None, sizes], attributes=attributes)

# TensorFlow's loops have a condition beside their trip count. This one stops after a row that starts below 0.
declare = helper.make_tensor_value_info
until_negative = helper.make_graph(
    [node("Gather", ["x", "at"], ["row"]), node("Gather", ["row", "zero"], ["head"]), node("Greater", ["head", "least"], ["proceeds"])],
    "body",
    [declare("at", TensorProto.INT64, []), declare("flag", TensorProto.BOOL, [])],
    [declare("proceeds", TensorProto.BOOL, []), declare("row", TensorProto.FLOAT, [3])],
)
runs = []
for length, last, starts in [(5, 2, True), (4, 9, True), (7, 4, True), (6, 0, True), (3, 1, False), (0, 0, True), (9, 6, True)]:
    rows = random(length, 3, low=1)
    rows[last : last + 1, 0] = -1
    runs.append({"x": rows, "starts": starts})
cases.graph(
    "Loop/stops-within-a-size",
    [node("Shape", ["x"], ["shape"]), node("Gather", ["shape", "zero"], ["limit"]), node("Loop", ["limit", "starts"], ["y"], body=until_negative)],
    runs,
    {"zero": np.int64(0), "least": np.float32(0)},
)

# The phase of a rounding error is arbitrary, so the result weighs it by the term's size. Only a NaN would show.
cases.graph(
    "STFT/phase-of-a-constant",
    [
        node("STFT", ["x", "step", "", "length"], ["terms"]),
        node("Gather", ["terms", "zero"], ["real"], axis=3),
        node("Gather", ["terms", "one"], ["imaginary"], axis=3),
        node("Div", ["imaginary", "real"], ["tangent"]),
        node("Atan", ["tangent"], ["phase"]),
        node("Mul", ["phase", "real"], ["y"]),
    ],
    {"x": np.concatenate([np.full((1, 20, 1), 0.3, np.float32), random(1, 20, 1)], 1)},
    {"step": np.int64(20), "length": np.int64(20), "zero": np.int64(0), "one": np.int64(1)},
)

# Under a Hann window, all but two terms of a constant are rounding errors. Kokoro's loudness follows their phases.
cases.graph(
    "STFT/directions-of-errors",
    [
        node("STFT", ["x", "step", "window"], ["terms"]),
        node("ReduceL2", ["terms", "last"], ["sizes"]),
        node("Div", ["terms", "sizes"], ["y"]),
    ],
    {"x": np.full((1, 20, 1), -0.03, np.float32)},
    {"step": np.int64(20), "window": np.hanning(21)[:20].astype(np.float32), "last": np.int64([-1])},
    steps=0.5,
)

for name, dtype, directions, gates in [("by-direction", "uint8", 2, ()), ("by-gate", "int8", 2, (12,)), ("forward", "int8", 1, ())]:
    low = 0 if dtype == "uint8" else -64
    weights = [random(directions, size, 12, dtype=dtype, low=low, high=low + 128) for size in (4, 3)]
    steps = [[random(directions, *gates, low=0.004, high=0.012), np.full((directions, *gates), low + 64, dtype)] for _ in weights]
    cases.op(
        f"com.microsoft.DynamicQuantizeLSTM/{name}",
        [[random(n, 2, 4) for n in (3, 5)], *weights, random(directions, 24), None, None, None, None, *steps[0], *steps[1]],
        constant=range(1, 12),
        outputs=3,
        attributes={"hidden_size": 3, "direction": "bidirectional" if directions == 2 else "forward"},
        opset={"": 21},
        # ONNX Runtime rounds the input and the state to 8 bits.
        steps=0.01,
    )

cases.write()
