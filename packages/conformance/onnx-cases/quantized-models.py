"""Operators between DequantizeLinear and QuantizeLinear, and those that take integers with their scales."""
import numpy as np

from record import Family, node

cases = Family(__file__)
random = cases.random
f32 = np.float32
MS = "com.microsoft"


def integers(*shape, dtype="uint8"):
    limits = np.iinfo(dtype)
    return random(*shape, dtype=dtype, low=limits.min, high=limits.max + 1)


def scales(*shape):
    return random(*shape, low=0.01, high=0.03)


class Model:
    """A graph in the making. Its methods take names or arrays, which become initializers, and give names."""

    def __init__(self):
        self.nodes, self.constants, self.inputs = [], {}, {}

    def name(self, value):
        if isinstance(value, str):
            return value
        self.constants[f"c{len(self.constants)}"] = value
        return f"c{len(self.constants) - 1}"

    def op(self, operator, *inputs, **attributes):
        self.nodes.append(node(operator, [self.name(value) for value in inputs], [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def input(self, *shape, dtype="uint8", scale=0.02, zero=100):
        name = f"x{len(self.inputs)}"
        self.inputs[name] = integers(*shape, dtype=dtype)
        return self.op("DequantizeLinear", name, f32(scale), np.array(zero, dtype))

    def weights(self, shape, scale, zero, axis=0):
        return self.op("DequantizeLinear", integers(*shape, dtype=zero.dtype.name), scale, zero, axis=axis)

    def quantize(self, x, scale=0.02, zero=np.uint8(100)):
        return self.op("QuantizeLinear", x, f32(scale), zero)

    def record(self, name, *outputs, steps=1):
        cases.graph(name, self.nodes, self.inputs, self.constants, list(outputs), steps=steps)


FILTERS = {
    "symmetric": lambda n: (scales(n), np.zeros(n, "int8")),
    "unsigned": lambda n: (scales(), np.uint8(121)),
    "differing": lambda n: (scales(n) * random(n), integers(n)),
}
BIASES = {
    "symmetric": lambda m, scale, n: m.op("DequantizeLinear", random(n, dtype="int32", low=-9999, high=9999), scale * f32(0.02), axis=0),
    "unsigned": lambda m, scale, n: random(n),
    "differing": lambda m, scale, n: m.op("DequantizeLinear", random(n, dtype="int32", low=-99, high=99), scales(n), axis=0),
}
for kind, parameters in FILTERS.items():
    for name, shape, axis, attributes in [
        ("Conv/plain", (5, 4, 3, 2), 0, {"pads": [1, 1, 1, 0]}),
        ("Conv/depthwise", (4, 1, 3, 3), 0, {"group": 4, "pads": [1, 1, 1, 1]}),
        ("ConvTranspose/strided", (4, 3, 2, 3), 1, {"strides": [2, 2]}),
    ]:
        m, (scale, zero) = Model(), parameters(shape[axis])
        x = m.input(1, 4, 3, 4, **({"dtype": "int8", "zero": -9} if kind == "symmetric" else {}))
        sums = m.op(name.split("/")[0], x, m.weights(shape, scale, zero, axis), BIASES[kind](m, scale, shape[axis]), **attributes)
        m.quantize(sums, 0.2)
        m.record(f"{name}-quantized-{kind}")
    m, (scale, zero) = Model(), parameters(5)
    m.quantize(m.op("Gemm", m.input(3, 7), m.weights((5, 7), scale, zero), BIASES[kind](m, scale, 5), transB=1), 0.2)
    m.record(f"Gemm/quantized-{kind}")
    m = Model()
    m.op("MatMul", m.input(2, 3, 7), m.weights((7, 5), *parameters(5), axis=1))
    m.record(f"MatMul/float-result-{kind}", steps=0)

for name, bounds, zero in [("idle-relu", None, 0), ("relu", None, 99), ("idle-clip", (0, 6), 0), ("clip", (-1, 2), 99)]:
    m = Model()
    sums = m.op("Conv", m.input(1, 3, 3, 3), m.weights((4, 3, 1, 1), *FILTERS["symmetric"](4)))
    m.quantize(m.op("Clip", sums, *map(f32, bounds)) if bounds else m.op("Relu", sums), 6 / 255, np.uint8(zero))
    m.record(f"Conv/quantized-{name}")

m = Model()
m.op("Conv", m.input(1, 3, 3, 3), m.weights((3, 3, 1, 1), *FILTERS["symmetric"](3), axis=1))
m.record("Conv/scales-for-input-channels", steps=0)
m = Model()
m.op("MatMul", m.input(2, 4), m.weights((4, 4), *FILTERS["symmetric"](4), axis=0))
m.record("MatMul/scales-along-depth", steps=0)
m = Model()
parameters = FILTERS["symmetric"](4)
weights = m.op("DequantizeLinear", m.op("QuantizeLinear", random(4, 4), *parameters, axis=0), *parameters, axis=0)
m.op("MatMul", m.input(2, 4), m.op("Transpose", weights, perm=[1, 0]))
m.record("MatMul/weights-quantized-in-the-graph", steps=0)
m = Model()
m.quantize(m.op("MatMul", m.input(2, 3, 5), m.op("Transpose", m.input(2, 4, 5, dtype="int8", zero=7), perm=[0, 2, 1])), 0.1)
m.record("MatMul/two-activations")
m = Model()
row = m.op("Tile", m.input(1, 2, scale=1, zero=0), np.int64([1, 2**16]))
m.inputs["x0"][:] = 255
m.op("Div", m.op("MatMul", row, m.op("Transpose", row)), f32(2**32))
m.record("MatMul/sums-beyond-int32", steps=0.01)
m = Model()
m.inputs["x"] = random(1, 3, 3, 3)
m.op("Conv", "x", m.weights((4, 3, 2, 2), *FILTERS["symmetric"](4)))
m.record("Conv/quantized-weights-only", steps=0)

for name, operator, inputs, attributes in [
    ("zero", "Pad", [np.int64([0, 0, 1, 0, 0, 0, 0, 2])], {}),
    ("value", "Pad", [np.int64([0, 0, 1, 0, 0, 0, 0, 2]), f32(0.3)], {}),
    ("plain", "MaxPool", [], {"kernel_shape": [2, 2], "pads": [1, 0, 0, 1]}),
    ("plain", "AveragePool", [], {"kernel_shape": [3, 3], "pads": [1, 0, 0, 1]}),
    ("plain", "GlobalAveragePool", [], {}),
    ("plain", "GlobalMaxPool", [], {}),
    ("nearest", "Resize", ["", f32([1, 1, 2, 2])], {}),
    ("linear", "Resize", ["", f32([1, 1, 2, 1])], {"mode": "linear"}),
    ("plain", "Gather", [np.int64([2, 0])], {"axis": 1}),
    ("plain", "Flatten", [], {}),
]:
    for kind, output in [("same", ()), ("rescaled", (0.013, np.int8(-20)))]:
        m = Model()
        m.quantize(m.op(operator, m.input(1, 3, 3, 3), *inputs, **attributes), *output)
        m.record(f"{operator}/quantized-{name}-{kind}", steps=int("Average" in operator or name == "linear"))
m = Model()
m.op("MaxPool", m.input(1, 2, 3, 3, scale=-0.1), kernel_shape=[2, 2])
m.record("MaxPool/negative-scale", steps=0)
m = Model()
a, b = m.input(2, 5), m.input(2, 5, scale=0.031, zero=7)
results = [m.op("Add", a, b), m.op("Mul", a, a), m.op("Concat", a, b, random(2, 1), axis=1)]
m.record("DequantizeLinear/several-readers", *[m.quantize(result) for result in results], a, steps=0)


def operand(*shape, dtype="uint8"):
    return [integers(*shape, dtype=dtype), scales(), integers(dtype=dtype)]


def record(name, inputs, fed, **attributes):
    cases.op(name, inputs, [i for i in range(len(inputs)) if i not in fed], attributes=attributes, steps=1)


# Without VNNI, ONNX Runtime saturates sums of uint8 times int8 unless the latter have only seven bits.
RESULT = [f32(0.15), np.uint8(120)]
bias = random(4, dtype="int32", low=-9999, high=9999)
inputs = [*operand(1, 3, 4, 4), integers(4, 3, 2, 2, dtype="int8") // 2, scales(4), np.zeros(4, "int8"), *RESULT, bias]
record("QLinearConv/channels", inputs, [0], pads=[1, 0, 0, 1])
record("QLinearConv/fed", inputs, range(9))
record("QLinearConv/depthwise", [*operand(1, 4, 5), *operand(4, 1, 3), *RESULT, bias], [0], group=4)
record("QLinearMatMul/columns", [*operand(2, 3, 6), integers(6, 4), scales(4), integers(4), *RESULT], [0])
record("QLinearMatMul/fed", [*operand(3, 6), *operand(6, 4), *RESULT], range(8))
inputs = [*operand(6, 3), integers(4, 6, dtype="int8") // 2, scales(4), np.zeros(4, "int8"), bias]
record(f"{MS}.QGemm/quantized", [*inputs, *RESULT], [0], transA=1, transB=1, alpha=0.5)
cases.op(f"{MS}.QGemm/float-result", [*operand(3, 6), *operand(6, 4), bias], range(1, 7))
for operator in ["Add", "Mul"]:
    record(f"{MS}.QLinear{operator}/broadcast", [*operand(2, 5), *operand(5), *RESULT], [0, 3])
record(f"{MS}.QLinearConcat/plain", [f32(0.03), np.uint8(9), *operand(2, 2), *operand(2, 3)], [2, 5], axis=-1)
record(f"{MS}.QLinearWhere/plain", [random(6, dtype="bool"), *operand(6), *operand(6), *RESULT], [0, 1, 4])
record(f"{MS}.QLinearLeakyRelu/plain", [*operand(9), f32(0.02), np.uint8(50)], [0], alpha=0.2)
UNIT = [f32(1 / 256), np.uint8(0)]
record(f"{MS}.QLinearSigmoid/plain", [*operand(9), *UNIT], [0])
for opset in (11, 13):
    record(f"{MS}.QLinearSoftmax/{opset}", [*operand(2, 3, 2), *UNIT], [0], axis=1, opset=opset)
for last in (0, 1):
    image = operand(1, 3, 4, 5)
    record(f"{MS}.QLinearGlobalAveragePool/{last}", [*image, *image[1:]], [0], channels_last=last)
    window = {"kernel_shape": [2, 2], "pads": [1, 1, 0, 0], "count_include_pad": last}
    record(f"{MS}.QLinearAveragePool/{last}", [*image, *image[1:]], [0], channels_last=last, **window)

for name, amounts, value in [("folded", [0, 0, 1, 0, 0, 0, 0, 2], 100), ("other-value", [0, 0, 1, 0, 0, 0, 0, 2], 7), ("channels", [0, 1, 1, 0, 0, 0, 0, 0], 100)]:
    m = Model()
    m.inputs["x"] = integers(1, 2, 3, 3)
    padded = m.op("DequantizeLinear", m.op("Pad", "x", np.int64(amounts), np.uint8(value)), f32(0.02), np.uint8(100))
    m.op("Conv", padded, m.weights((2, 2 + amounts[1], 2, 2), *FILTERS["symmetric"](2)))
    m.record(f"Conv/quantized-padding-{name}", steps=0)

m = Model()
x, scale, zero = m.input(1, 1), m.name(scales(80)), m.name(np.zeros(80, "int8"))
weights = m.op("DequantizeLinear", integers(1, 80, dtype="int8"), scale, zero)
m.op("Sum", *[m.op("MatMul", x, weights) for _ in range(40)])
m.record("MatMul/shared-scales", steps=0)

cases.write()
