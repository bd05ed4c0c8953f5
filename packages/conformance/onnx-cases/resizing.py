import numpy as np
from record import Family

cases = Family(__file__)
random = cases.random
NOTHING = np.float32([])


def resize(name, image, scales=None, sizes=None, region=None, constant=(1, 2, 3), settings=None, **attributes):
    given = [(region, "float32"), (scales, "float32"), (sizes, "int64")]
    inputs = [image, *(None if values is None else np.array(values, dtype) for values, dtype in given)]
    cases.op(f"Resize/{name}", inputs, constant=constant, attributes=attributes, **(settings or {}))


for placement in ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "asymmetric", "align_corners"]:
    how = {"coordinate_transformation_mode": placement}
    for mode in ["linear", "cubic"]:
        resize(f"{mode}-{placement}", random(1, 2, 3, 5), [1, 1, 1.7, 0.7], mode=mode, **how)
    resize(f"single-{placement}", random(1, 1, 4, 3), sizes=[1, 1, 1, 5], mode="linear", **how)
    for rounding in ["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"]:
        resize(f"{rounding}-{placement}", random(1, 1, 3, 2), [1, 1, 2, 4], nearest_mode=rounding, **how)

unshifted = {"coordinate_transformation_mode": "tf_half_pixel_for_nn", "nearest_mode": "floor"}
resize("empty-inputs", random(1, 2, 3, 5), NOTHING, [1, 2, 4, 3], NOTHING, settings={"opset": 11}, **unshifted)
resize("fed", random(1, 5, 2, 3), sizes=[1, 5, 3, 4], constant=[], mode="linear")
resize("channels-last", random(1, 2, 3, 5), [1, 2, 1.5, 1], mode="linear")
resize("volume", random(1, 2, 2, 3, 2), [1, 1, 1.5, 0.7, 2], mode="linear")
resize("matrix", random(4, 3), sizes=[3, 7], mode="cubic", cubic_coeff_a=-0.5, exclude_outside=1)
resize("same", random(1, 2, 3), [1, 1, 1], mode="linear")
resize("to-nothing", random(1, 2, 3), [1, 1, 0.25])
for mode in ["linear", "cubic"]:
    resize(f"antialias-{mode}", random(1, 2, 9, 4), sizes=[1, 2, 3, 5], mode=mode, antialias=1)
# With a policy, ONNX Runtime passes over a negative axis.
for policy in ["not_larger", "not_smaller"]:
    resize(policy, random(1, 1, 3, 5), sizes=[6, 4], axes=[-1, 2], keep_aspect_ratio_policy=policy, settings={"oracle": "reference"})
crop = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 7.0}
for mode in ["nearest", "linear"]:
    resize(f"crop-{mode}", random(1, 2, 4, 5), sizes=[5, 4], region=[-0.3, 0.2, 0.8, 1.3], axes=[2, 3], mode=mode, **crop)
for mode, scale in [("nearest", 3), ("nearest", 0.6), ("linear", 2)]:
    resize(f"open-{mode}-{scale}", [random(1, 2, length) for length in (4, 5, 7)], [1, 1, scale], mode=mode)
for mode, dtype in [("nearest", "int32"), ("linear", "uint8"), ("linear", "int8")]:
    resize(f"{mode}-{dtype}", random(1, 2, 3, 3, dtype=dtype, low=0, high=128), [1, 1, 2, 2], mode=mode)

for mode in ["nearest", "linear"]:
    scales = np.float32([1, 1, 1.5, 2])
    cases.op(f"Resize/10-{mode}", [random(1, 2, 3, 7), np.float32([1, 1, 1.5, 0.6])], attributes={"mode": mode}, opset=10)
    cases.op(f"Upsample/9-{mode}", [random(1, 2, 3, 2), scales], constant=[1], attributes={"mode": mode}, opset=9)
    cases.op(f"Upsample/7-{mode}", [random(1, 2, 3, 2)], attributes={"mode": mode, "scales": scales.tolist()}, opset=7)

for name, why, given in [
    ("neither", "no sizes and no scales", {}),
    ("both", "sizes and scales", {"scales": [1, 2], "sizes": [2, 4]}),
    ("negative", "a scale below 0", {"scales": [1, -2]}),
    ("not-a-number", "a scale is NaN", {"scales": [1, np.nan]}),
    ("too-few", "one size for two axes", {"sizes": [4]}),
    ("huge", "too long an axis", {"sizes": [2, 10**7 + 1], "mode": "cubic"}),
    ("axis-twice", "an axis is named twice", {"scales": [2, 2], "axes": [1, -1]}),
    ("mode", "there is no such mode", {"scales": [1, 2], "mode": "area"}),
]:
    resize(name, random(2, 2), settings={"why": why}, **given)

cases.write()
