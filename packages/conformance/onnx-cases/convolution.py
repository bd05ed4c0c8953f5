import numpy as np
from record import Family, node

cases = Family(__file__)
random = cases.random

for name, image, filter, attributes in [
    ("plain", (1, 3, 6, 7), (5, 3, 3, 3), {"pads": [1, 0, 2, 1]}),
    ("pointwise", (2, 5, 3, 3), (9, 5, 1, 1), {}),
    ("depthwise", (1, 6, 7, 7), (6, 1, 3, 3), {"group": 6, "strides": [2, 2], "auto_pad": "SAME_UPPER"}),
    ("multiplier", (1, 3, 5, 5), (6, 1, 2, 3), {"group": 3}),
    ("groups", (1, 6, 5, 5), (4, 3, 2, 2), {"group": 2, "auto_pad": "SAME_LOWER"}),
    ("dilated", (1, 2, 12), (3, 2, 3), {"dilations": [3], "kernel_shape": [3]}),
    ("volume", (1, 2, 3, 4, 5), (3, 2, 2, 2, 3), {"auto_pad": "VALID"}),
]:
    cases.op(f"Conv/{name}", [random(*image), random(*filter), random(filter[0])], constant=[1, 2], attributes=attributes)

for pad in ["SAME_UPPER", "SAME_LOWER"]:
    for taps in [2, 4]:
        signals = [random(1, 2, length) for length in (8, 9, 10)]
        attributes = {"auto_pad": pad, "strides": [2]}
        cases.op(f"Conv/open-{pad}-{taps}", [signals, random(3, 2, taps)], constant=[1], attributes=attributes)

statistics = {"gain": random(5), "bias": random(5), "mean": random(5), "variance": random(5, low=0.1)}
normalize = node("BatchNormalization", ["sums", *statistics], ["y"], epsilon=1e-3)
for name, bias, outputs in [("folded", ["b"], ["y"]), ("no-bias", [], ["y"]), ("read-twice", ["b"], ["y", "sums"])]:
    nodes = [node("Conv", ["x", "w", *bias], ["sums"]), normalize]
    weights = {"w": random(5, 3, 2, 2), "b": random(5), **statistics}
    cases.graph(f"BatchNormalization/{name}", nodes, {"x": random(1, 3, 4, 4)}, weights, outputs)
cases.op("BatchNormalization/fed", [random(2, 5, 3), *statistics.values()], opset=9)

for name, attributes in [("groups", {"group": 2}), ("window", {"kernel_shape": [2]})]:
    inputs = [random(1, 4, 5), random(4, 4, 3)]
    cases.op(f"Conv/wrong-{name}", inputs, constant=[1], attributes=attributes, why=f"the filter has other {name}")
    cases.op(f"ConvTranspose/wrong-{name}", [random(1, 3, 5), random(3, 4, 3)], attributes=attributes, why=f"other {name}")

for name, image, filter, attributes in [
    ("strided", (2, 3, 3, 4), (3, 5, 3, 2), {"strides": [2, 2], "pads": [1, 0, 0, 1], "output_padding": [1, 0]}),
    ("flipped", (1, 3, 5, 6), (3, 2, 2, 3), {"pads": [0, 1, 1, 2], "dilations": [1, 2]}),
    ("flipped-depthwise", (1, 5, 7, 4), (5, 1, 3, 3), {"group": 5, "pads": [4, 1, 4, 1], "dilations": [2, 1]}),
    ("cut-deeply", (1, 2, 7), (2, 3, 2), {"pads": [2, 1]}),
    ("depthwise", (1, 5, 3, 3), (5, 1, 4, 3), {"group": 5, "strides": [2, 3], "pads": [1, 0, 1, 0]}),
    ("groups", (1, 4, 5), (4, 3, 5), {"group": 2, "strides": [2], "pads": [2, 2]}),
    ("volume", (1, 2, 2, 2, 3), (2, 2, 2, 1, 2), {"strides": [2, 1, 2]}),
    ("same-upper", (1, 2, 4), (2, 2, 3), {"strides": [2], "auto_pad": "SAME_UPPER"}),
    ("same-lower", (1, 2, 4), (2, 2, 4), {"strides": [2], "auto_pad": "SAME_LOWER", "output_padding": [1]}),
    ("shape", (1, 2, 3, 3), (2, 2, 3, 3), {"strides": [2, 2], "output_shape": [6, 8]}),
]:
    inputs = [random(*image), random(*filter), random(filter[1] * attributes.get("group", 1))]
    cases.op(f"ConvTranspose/{name}", inputs, constant=[1, 2], attributes=attributes)
for stride in [1, 2]:
    signals = [random(1, 2, length) for length in (4, 5, 9)]
    attributes = {"strides": [stride], "pads": [1, 0]}
    cases.op(f"ConvTranspose/open-and-fed-{stride}", [signals, random(2, 3, 3)], attributes=attributes, opset=7)

for name, parameters in [("Relu", []), ("Tanh", []), ("Sigmoid", []), ("LeakyRelu", [0.2]), ("Clip", [-1.0, 2.0]), ("HardSigmoid", [0.2, 0.4])]:
    attributes = {"activation": name} | ({"activation_params": parameters} if parameters else {})
    inputs = [random(1, 2, 3, 3), random(3, 2, 2, 2), random(3), random(1, 3, 2, 2) if name == "Relu" else None]
    cases.op(f"com.microsoft.FusedConv/{name}", inputs, constant=[1, 2], attributes=attributes)

for name, scales, taps, attributes in [
    ("moved", [1, 1, 2, 1.5], 1, {}),
    ("padded", [1, 1, 2, 2], 1, {"pads": [1, 0, 0, 0]}),
    ("strided", [1, 1, 2, 2], 1, {"strides": [1, 2]}),
    ("wide", [1, 1, 2, 2], 2, {}),
]:
    nodes = [node("Resize", ["x", "", "scales"], ["large"], mode="linear"), node("Conv", ["large", "w", "b"], ["y"], **attributes)]
    weights = {"scales": np.float32(scales), "w": random(2, 3, taps, taps), "b": random(2)}
    cases.graph(f"Conv/after-resize-{name}", nodes, {"x": random(1, 3, 2, 4)}, weights)

for name, pads, value in [("folded", [0, 0, 1, 0, 0, 0, 2, 1], 0), ("not-zero", [0, 0, 1, 0, 0, 0, 2, 1], 1), ("cut", [0, 0, -1, 0, 0, 0, 2, 1], 0)]:
    nodes = [node("Pad", ["x", "pads", "value"], ["padded"]), node("Conv", ["padded", "w", "b"], ["y"], group=3)]
    weights = {"pads": pads, "value": random(low=value, high=value), "w": random(3, 1, 3, 3), "b": random(3)}
    cases.graph(f"Conv/after-pad-{name}", nodes, {"x": random(1, 3, 5, 4)}, weights)

cases.write()
