import numpy as np
from onnx import TensorProto
from record import Family, node

cases = Family(__file__)
random = cases.random


def f32(values):
    return np.array(values, "float32")


def each(name, operators, inputs, **settings):
    """One case with an output for each operator, which is a name or a name and its attributes."""
    pairs = [(one, {}) if isinstance(one, str) else one for one in operators]
    run = {f"in{i}": value for i, value in enumerate(inputs)}
    nodes = [node(operator, list(run), [f"{operator}{i}"], **attributes) for i, (operator, attributes) in enumerate(pairs)]
    cases.graph(name, nodes, run, outputs=[one.output[0] for one in nodes], **settings)


SPECIAL = [0, -0.0, 1, -1, np.inf, -np.inf, np.nan]
CURVES = """Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Expm1 Floor Log Log1p Neg Reciprocal Round Sign
Sin Sinh Sqrt Tan Tanh IsNaN IsInf""".split()
ACTIVATIONS = "Celu Elu Gelu HardSigmoid HardSwish LeakyRelu Mish Relu Selu Shrink Sigmoid Softplus Softsign Swish ThresholdedRelu".split()
for dtype in ["float32", "float64"]:
    x = np.r_[SPECIAL, 2.5, random(9)].astype(dtype)
    each(f"Sin/and-other-curves-{dtype}", CURVES, [x], opset=29, oracle="reference")
    each(f"Relu/and-other-activations-{dtype}", ACTIVATIONS, [random(11, dtype=dtype, low=-4, high=4)], opset=28, oracle="reference")
    pair = np.array([*SPECIAL, 2.5, -3], dtype)
    operators = ["Max", "Min", "Pow", "Mod", ("Mod", {"fmod": 1})]
    each(f"Max/and-others-of-special-{dtype}", operators, [pair[:, None], pair], opset=28, oracle="reference")
    cases.op(f"Mod/huge-{dtype}", [np.array([1e30, -7e25], dtype), np.array(0.7, dtype)], attributes={"fmod": 1})
    cases.op(f"Gelu/tanh-{dtype}", [random(7, dtype=dtype)], attributes={"approximate": "tanh"}, oracle="reference")

with_alpha = [(name, {"alpha": 0.3}) for name in ["Celu", "Elu", "LeakyRelu", "Swish", "ThresholdedRelu"]]
with_more = [("Selu", {"alpha": -2.0, "gamma": 3.0}), ("HardSigmoid", {"alpha": 0.4, "beta": 0.1}), ("Shrink", {"bias": 0.7, "lambd": 1.0})]
each("Elu/and-others-with-attributes", with_alpha + with_more, [random(9)], opset=24)
withdrawn = [(name, {"alpha": 1.5, "beta": -0.7}) for name in ["Affine", "ScaledTanh", "ParametricSoftplus"]]
scalers = [("Scale", {"scale": 3.0}), ("ImageScaler", {"scale": 0.5, "bias": [1.0, 2.0]})]
each("Affine/and-other-withdrawn", withdrawn + scalers, [random(1, 2, 2, 2)], opset=7)
each("IsInf/one-sign", [("IsInf", {"detect_negative": down, "detect_positive": up}) for down, up in [(0, 1), (1, 0), (0, 0)]], [f32(SPECIAL)])
each("GeGLU/and-SwiGLU", ["GeGLU", ("SwiGLU", {"alpha": 2.0})], [random(7), random(7)], opset=29, oracle="reference")
for name, inputs in [("Gelu", 1), ("QuickGelu", 1), ("FastGelu", 1), ("FastGelu", 2), ("BiasGelu", 2)]:
    cases.op(f"com.microsoft.{name}/{inputs}", [random(2, 5), random(5)][:inputs])
cases.op("Erf/open", [[random(length) for length in (3, 9, 20)]])
cases.op("Erf/empty", [random(0, 3)])
cases.op("PRelu/channels", [random(1, 3, 2, 2), random(3, 1, 1)], constant=[1])
cases.op("PRelu/integers", [np.array([-3, 0, 4]), np.array([2])], oracle="reference")
cases.op("Relu/integers", [np.array([-3, 0, 4], "int8")])
cases.op("Shrink/integers", [np.array([-9, -1, 2, 7], "int16")], attributes={"bias": 1.5, "lambd": 2.0})

# No oracle runs opset 6, so each such model takes the results of a newer one with its constant reshaped.
for operator, attributes in [("Mul", {"broadcast": 1, "axis": 1}), ("PRelu", {})]:
    x, row, name = random(2, 3, 3), random(3), f"{operator}/opset-6"
    cases.op(name, [x, row], constant=[1], attributes=attributes, opset=6, why="not run")
    old = cases.cases.pop(name)
    cases.op(name, [x, row[:, None]], constant=[1])
    cases.cases[name] |= {"kind": old["kind"], "model": old["model"]}

COMPARISONS = ["Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"]
each("Add/and-others", ["Add", "Sub", "Mul", "Div", *COMPARISONS], [random(2, 1), random(3)])
each("Sum/and-others-of-three", ["Sum", "Mean", "Max", "Min"], [random(2, 1), random(3), random()])
each("And/and-others", ["And", "Or", "Xor"], [np.array([[False], [True]]), np.array([False, True])])
cases.op("Not/plain", [np.array([False, True])])
cases.op("Where/strings", [np.array([False, True]), np.array(["a", "b"]), np.array("c")])
for dtype in ["int8", "uint16", "uint32", "int64"]:
    limits = np.iinfo(dtype)
    a, b = np.array([[limits.max], [limits.min + 5], [7]], dtype), np.array([1, 3, limits.bits, -2]).astype(dtype)
    shifts = [("BitShift", {"direction": way}) for way in ["LEFT", "RIGHT"]]
    operators = ["Max", "Min", "Mod", ("Mod", {"fmod": 1}), "BitwiseAnd", "BitwiseOr", "BitwiseXor", *shifts]
    each(f"BitShift/and-others-{dtype}", operators, [a, b], opset=28, oracle="reference")
    cases.op(f"BitwiseNot/{dtype}", [a])
cases.op("Mod/by-zero", [np.array([1]), np.array([0])], attributes={"fmod": 1}, why="division by zero")
cases.op("BitShift/sideways", [np.array([1], "uint8")] * 2, attributes={"direction": "UP"}, why="no such direction")

for exponent in [0, 2, 3, -1, 0.5, -0.5, 1.75, 0.3]:
    cases.op(f"Pow/constant-{exponent}", [f32([*SPECIAL, 0.3, -1.7]), f32([[exponent]])], constant=[1])
for base, exponent in [("int32", "int64"), ("int64", "float32"), ("float32", "int32"), ("float64", "float32")]:
    cases.op(f"Pow/{base}-{exponent}", [np.array([[-1], [1], [-3], [7]], base), np.array([0, 2, 9, -1], exponent)])
cases.op("Pow/whole-roots", [np.array([4, 8, 9, 49, 169]), f32(0.5)])

x = f32([np.nan, -3, 0.5, 9])
cases.op("Clip/attributes", [x], attributes={"min": 0.0, "max": 6.0}, opset=7)
cases.op("Clip/constant", [x, f32(-1), f32(2)], constant=[1, 2])
cases.op("Clip/fed", [x, f32(-1), f32(2)])
cases.op("Clip/only-max", [x, None, f32(2)], constant=[2])
cases.op("Clip/crossed", [x[1:], f32(2), f32(1)], constant=[1, 2])
cases.op("Clip/integers", [np.array([-5, 2**60, 3]), np.array(0), np.array(2**60 - 1)], constant=[1, 2])

TYPES = "BOOL INT8 UINT8 INT16 INT32 INT64 FLOAT16 FLOAT DOUBLE STRING".split()
casts = [("Cast", {"to": getattr(TensorProto, name)}) for name in TYPES]
each("Cast/from-float", casts, [f32([0, -1.7, 300.2, 1.5e-7, 1234.5677])])
each("Cast/from-int64", casts, [np.array([0, -1, 200, 2**53 + 1])])
each("Cast/from-text", casts[1:-1], [np.array(["0", "+7", "100.5"])])
each("Cast/special-text", casts[-3:-1], [np.array(["-INF", "inf", "NaN", "1e-3", ".5"])])
each("Cast/to-special-text", casts[-1:], [f32([*SPECIAL, 1e8, 3e38])])
cases.op("Cast/no-number", [np.array(["0x10 apples"])], attributes={"to": TensorProto.FLOAT}, why="no number")
for name, saturate in [("FLOAT16", 1), ("BFLOAT16", 1), ("FLOAT8E4M3FN", 0), ("FLOAT8E4M3FN", 1), ("FLOAT8E5M2", 0), ("FLOAT8E5M2", 1)]:
    nodes = [node("Cast", ["x"], ["small"], to=getattr(TensorProto, name), saturate=saturate), node("Cast", ["small"], ["y"], to=TensorProto.FLOAT)]
    nodes.append(node("Sub", ["x", "y"], ["lost"]))
    cases.graph(f"Cast/through-{name}-{saturate}", nodes, {"x": f32([0.3337, -17.3, 1e6, np.inf])}, outputs=["y"], oracle="reference")
    cases.graph(f"Cast/rounds-to-{name}-{saturate}", nodes, {"x": f32([0.3337, -17.3])}, oracle="reference")
for name in ["INT4", "UINT4"]:
    nodes = [node("Cast", ["x"], ["small"], to=getattr(TensorProto, name)), node("Cast", ["small"], ["y"], to=TensorProto.INT32)]
    cases.graph(f"Cast/through-{name}", nodes, {"x": f32([-9, -1, 7, 8, 17])})
cases.op("CastLike/plain", [random(3), np.zeros(0, "int32")])
for dtype, to in [("float32", "INT32"), ("int64", "DOUBLE"), ("uint16", "FLOAT16"), ("bool", "INT8"), ("uint8", "BOOL")]:
    cases.op(f"BitCast/{dtype}-{to}", [np.array([0, 1], dtype)], attributes={"to": getattr(TensorProto, to)}, opset=26, oracle="reference")
cases.op("BitCast/other-size", [random(2)], attributes={"to": TensorProto.INT64}, opset=26, why="the sizes differ")

cases.write()
