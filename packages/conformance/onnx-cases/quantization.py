"""Quantizing and dequantizing, integer products, and weights of a few bits."""
import numpy as np
from onnx import TensorProto, helper

from record import Family, node

cases = Family(__file__)
random = cases.random
f32 = np.float32
MS = "com.microsoft"


def integers(*shape, dtype="uint8"):
    limits = np.iinfo(dtype)
    return random(*shape, dtype=dtype, low=limits.min, high=limits.max + 1)


def scales(*shape):
    return random(*shape, low=0.01, high=0.05)


def nibbles(array, signed):
    return array.astype(helper.tensor_dtype_to_np_dtype(TensorProto.INT4 if signed else TensorProto.UINT4))


CONSTANTS = {"fed": [], "parameters": [1, 2], "weights": [0, 1, 2]}
for name, dtype, shape, attributes in [
    ("tensor", "uint8", (), {}),
    ("axis", "int8", (5,), {}),
    ("last-axis", "uint16", (3,), {"axis": -1}),
    ("blocks", "int16", (2, 3, 3), {"block_size": 2}),
    ("last-blocks", "int8", (2, 5, 2), {"block_size": 2, "axis": 2}),
]:
    for kind, constant in CONSTANTS.items():
        parameters = [scales(*shape), integers(*shape, dtype=dtype)]
        for operator, x in [("Quantize", random(2, 5, 3, low=-4, high=4)), ("Dequantize", integers(2, 5, 3, dtype=dtype))]:
            cases.op(f"{operator}Linear/{name}-{kind}", [x, *parameters], constant, attributes=attributes)

ties = f32([-300, -2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 3.5, 300, 1e30, -1e30, np.inf, -np.inf]) / 2
for kind, constant in CONSTANTS.items():
    cases.op(f"QuantizeLinear/ties-{kind}", [ties, f32(0.5), np.int8(3)], constant, opset=10)
# Multiplying by the reciprocal rounds some of these the other way.
cases.op("QuantizeLinear/divides", [(np.arange(40, dtype="float32") + f32(0.5)) * f32(0.047), f32(0.047)], [1], opset=13)
cases.op("QuantizeLinear/output-type", [random(7), f32(0.001)], attributes={"output_dtype": TensorProto.INT16})
cases.op("QuantizeLinear/open", [[random(n, 3) for n in (2, 9, 0)], scales(3), integers(3)], [1, 2])
half = {"precision": TensorProto.FLOAT16, "output_dtype": TensorProto.INT16}
cases.op("QuantizeLinear/precision", [f32([2049, 4099, 7]), f32(1)], attributes=half, opset=23, oracle="reference")
cases.op(f"{MS}.QuantizeLinear/plain", [random(2, 3), scales(3), integers(3)], attributes={"axis": 1})
cases.op(f"{MS}.DequantizeLinear/plain", [integers(2, 3), scales(), integers()])
cases.op("DequantizeLinear/int32", [integers(6, dtype="int32"), scales(6)], [0, 1], attributes={"axis": 0}, opset=13)
cases.op("DequantizeLinear/one-scale-in-blocks", [integers(1, 6), scales(1, 1), integers(1, 1)], [0, 1, 2], attributes={"block_size": 8})
cases.op("DequantizeLinear/too-few-scales", [integers(2, 3), scales(2)], why="axis 1 has three positions")
cases.op("DequantizeLinear/too-few-blocks", [integers(2, 9), scales(2, 2)], [0, 1], attributes={"block_size": 2}, why="there are five blocks")
cases.op("QuantizeLinear/negative-blocks", [random(2, 4), scales(2, 2)], attributes={"block_size": -2}, why="a block has elements")

for name, zero in [
    ("int4", nibbles(np.array(-2), True)),
    ("uint4", nibbles(np.array(9), False)),
    ("e4m3", np.zeros((), helper.tensor_dtype_to_np_dtype(TensorProto.FLOAT8E4M3FN))),
    ("e5m2", np.zeros((), helper.tensor_dtype_to_np_dtype(TensorProto.FLOAT8E5M2))),
]:
    nodes = [node("QuantizeLinear", ["x", "s", "z"], ["q"]), node("DequantizeLinear", ["q", "s", "z"], ["y"])]
    cases.graph(f"QuantizeLinear/{name}", nodes, {"x": np.append(random(9), f32([1e6, -1e6]))}, {"s": f32(0.2), "z": zero})

for name, x in [
    ("open", [random(n, 5) for n in (2, 9, 1)]),
    ("positive", random(37, low=1)),
    ("negative", random(3, high=-1)),
    ("zeros", np.zeros(4, "float32")),
]:
    cases.op(f"DynamicQuantizeLinear/{name}", [x], outputs=3, opset=11)
# The extremes lie in the first task and at the end of the last.
parts = [node("Tile", ["x", "repeats"], ["tiled"]), node("Concat", ["first", "tiled", "last"], ["long"], axis=0)]
constants = {"repeats": np.int64([9001]), "first": f32([-7]), "last": f32([5])}
cases.graph("DynamicQuantizeLinear/long", [*parts, node("DynamicQuantizeLinear", ["long"], ["q", "s", "z"])], {"x": random(5)}, constants, ["s", "z"])

# Without VNNI, ONNX Runtime saturates sums of uint8 times int8 unless the latter have only seven bits.
EXACT = {"oracle": "reference"}
for a, b in [("uint8", "int8"), ("uint8", "uint8"), ("int8", "int8")]:
    rows = [integers(2, n, 7, dtype=a) for n in (3, 6)]
    cases.op(f"MatMulInteger/{a}-{b}", [rows, integers(7, 5, dtype=b), integers(dtype=a), integers(dtype=b)], [1, 3], **EXACT)
    cases.op(f"MatMulInteger/symmetric-{a}-{b}", [rows, integers(7, 5, dtype=b), integers(dtype=a), np.full(5, 128 * (b == "uint8"), b)], [1, 3], **EXACT)
    cases.op(f"MatMulInteger/fed-{a}-{b}", [integers(2, 3, 7, dtype=a), integers(2, 7, 4, dtype=b), integers(dtype=a), integers(dtype=b)], **EXACT)
cases.op("MatMulInteger/no-zero-points", [integers(3, 9), integers(9, 2, dtype="int8")], [1], **EXACT)
cases.op("MatMulInteger/columns", [integers(3, 6), integers(6, 5), integers(), integers(5)], [1, 3])
cases.op("MatMulInteger/stacked-columns", [integers(2, 3, 6), integers(2, 6, 5), integers(), integers(2, 1, 5)])
cases.op("MatMulInteger/rows", [integers(2, 3, 6), integers(6, 3), integers(2, 3, 1), integers()], [1], **EXACT)
cases.op("MatMulInteger/vectors", [integers(6), integers(6), integers(), integers()], [1, 3])
cases.op("MatMulInteger/empty", [integers(0, 6), integers(6, 2), integers()], [1])
cases.op("MatMulInteger/floats", [random(2, 3), integers(3, 2)], why="the input is no integer")
cases.op("MatMulInteger/depths", [integers(2, 3), integers(4, 2, dtype="int8")], [1], why="the depths differ")

for name, image, filter, attributes in [
    ("plain", (1, 3, 5, 4), (5, 3, 3, 3), {"pads": [1, 0, 2, 1]}),
    ("depthwise", (2, 9, 4, 4), (9, 1, 3, 3), {"group": 9, "strides": [2, 2], "pads": [1, 1, 1, 1]}),
    ("groups", (1, 6, 7), (4, 3, 2), {"group": 2, "auto_pad": "SAME_UPPER"}),
]:
    for kind, constant in [("fed", []), ("weights", [1, 3]), ("parameters", [1, 2, 3])]:
        cases.op(f"ConvInteger/{name}-{kind}", [integers(*image), integers(*filter), integers(), integers()], constant, attributes=attributes)
inputs = [integers(1, 2, 4, 4), integers(3, 2, 2, 2), integers(), integers(3)]
cases.op("ConvInteger/channels", inputs, [1, 3], attributes={"pads": [1, 1, 0, 0]}, **EXACT)

nodes = [node("DynamicQuantizeLinear", ["x"], ["q", "s", "z"])]
for i, zero in enumerate(["z", "z", "other"]):
    nodes += [
        node("MatMulInteger", ["q", f"w{i}", zero], [f"sums{i}"]),
        node("Cast", [f"sums{i}"], [f"floats{i}"], to=TensorProto.FLOAT),
        node("Mul", [f"floats{i}", "s"], [f"y{i}"]),
    ]
constants = {"other": np.uint8(3), **{f"w{i}": integers(6, 4, dtype="int8") for i in range(3)}}
cases.graph("MatMulInteger/shared-input", nodes, [{"x": random(n, 6)} for n in (2, 5)], constants, ["y0", "y1", "y2"], **EXACT)

weights = integers(6, 5, dtype="int8") // 2
cases.op(f"{MS}.DynamicQuantizeMatMul/columns", [random(2, 3, 6), weights, scales(5), integers(5, dtype="int8"), random(5)], [1, 2, 3, 4])
cases.op(f"{MS}.DynamicQuantizeMatMul/plain", [random(3, 6), weights, scales(1)], [1, 2])
cases.op(f"{MS}.MatMulIntegerToFloat/plain", [integers(3, 6), weights, scales(1), scales(5), integers(1), None, random(5)], [1, 3, 6])

for bits in (2, 4, 8):
    attributes = {"K": 40, "N": 3, "bits": bits, "block_size": 16}
    packed = [[random(1, n, 40) for n in (2, 3)], integers(3, 3, 2 * bits), scales(3, 3)]
    zeros = integers(3, -(-3 * bits // 8))
    cases.op(f"{MS}.MatMulNBits/{bits}", packed, [1, 2], attributes=attributes)
    cases.op(f"{MS}.MatMulNBits/{bits}-zero-points", [*packed, zeros, None, random(3)], [1, 2, 3, 5], attributes=attributes)
    table = [integers(4, 4 * bits), np.int64([[3, 0], [-1, 1]]), scales(4, 2)]
    attributes = {"bits": bits, "block_size": 16}
    cases.op(f"{MS}.GatherBlockQuantized/{bits}", table, [0, 2], attributes=attributes)
    cases.op(f"{MS}.GatherBlockQuantized/{bits}-zero-points", [*table, integers(4, -(-bits // 4))], [0, 2, 3], attributes=attributes)
attributes = {"K": 24, "N": 3, "block_size": 16}
packed = [random(24), integers(3, 2, 8), scales(6)]
cases.op(f"{MS}.MatMulNBits/float-zero-points", [*packed, random(6, low=6, high=9)], [1, 2, 3], attributes=attributes)
cases.op(f"{MS}.MatMulNBits/fed", [*packed, integers(3)], attributes=attributes)
cases.op(f"{MS}.MatMulNBits/too-few-weights", packed, [1, 2], attributes=attributes | {"N": 2**40}, why="N does not fit the weights")
cases.op(f"{MS}.MatMulNBits/groups", [*packed, None, np.zeros(24, "int32")], [1, 2, 4], attributes=attributes, why="g_idx is not supported")
table = [nibbles(random(20, 3, dtype="int8", low=-8, high=8), True), np.int32([2, 0]), scales(2, 3), nibbles(random(2, 3, dtype="int8"), True)]
cases.op(f"{MS}.GatherBlockQuantized/int4", table, [0, 2, 3], attributes={"block_size": 16, "gather_axis": 1, "quantize_axis": 0})

cases.write()
