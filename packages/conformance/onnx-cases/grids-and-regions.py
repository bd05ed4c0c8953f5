import numpy as np
from record import Family

cases = Family(__file__)
random = cases.random

for mode in ["nearest", "linear", "cubic"]:
    for border in ["zeros", "border", "reflection"]:
        for corners in [0, 1]:
            attributes = {"mode": mode, "padding_mode": border, "align_corners": corners}
            cases.op(f"GridSample/{mode}-{border}-{corners}", [random(2, 2, 3, 4), random(2, 2, 3, 2)], attributes=attributes)
cases.op("GridSample/16", [random(1, 5, 3, 3), random(1, 2, 2, 2) / 2], attributes={"mode": "bicubic"}, opset=16)
cases.op("GridSample/volume", [random(1, 2, 2, 3, 4), random(1, 2, 2, 2, 3) / 2])
cases.op("GridSample/open", [random(1, 2, 3, 3), [random(1, 1, points, 2) / 2 for points in (2, 5, 0)]])
cases.op("GridSample/far", [random(1, 1, 2, 2), np.float32([[[[1e9, 0], [0, -1e9], [0, 0]]]])])
cases.op("GridSample/other-batches", [random(1, 1, 2, 2), random(2, 1, 1, 2)], why="a grid for two images")

for corners, shape in [(0, [2, 1, 3, 4]), (1, [2, 1, 2, 3, 2])]:
    inputs = [random(2, len(shape) - 2, len(shape) - 1), np.int64(shape)]
    cases.op(f"AffineGrid/{corners}", inputs, constant=[1] * corners, attributes={"align_corners": corners})

boxes = np.float32([[1, 0.5, 6, 5], [-3, 2, 2.5, 12], [2, 2, 2.25, 2.5], [-90, -70, 80, 100]])
images = np.int64([1, 0, 1, 0])
for name, opset, attributes in [
    ("10", 10, {"sampling_ratio": 2}),
    ("by-the-pixel", 16, {"spatial_scale": 0.75}),
    ("largest", 16, {"mode": "max", "coordinate_transformation_mode": "output_half_pixel"}),
]:
    inputs = [random(2, 5, 4, 5), [boxes, boxes[:2], boxes[:0]], [images, images[:2], images[:0]]]
    cases.op(f"RoiAlign/{name}", inputs, attributes=attributes | {"output_height": 2, "output_width": 3}, opset=opset)
cases.op("RoiAlign/outside", [random(1, 1, 2, 2), boxes, images], why="image 1 of 1")
cases.op("RoiAlign/samples", [random(2, 1, 2, 2), boxes, images], attributes={"sampling_ratio": 10**6}, why="too many samples")
numbered = np.column_stack([images, boxes]).astype("float32")
cases.op("MaxRoiPool/plain", [random(2, 5, 4, 5), numbered], attributes={"pooled_shape": [2, 3], "spatial_scale": 0.5})

attributes = {"strides": [2, 1], "pads": [1, 0, 0, 1], "dilations": [1, 2]}
cases.op("Col2Im/plane", [random(2, 12, 8), np.int64([4, 5]), np.int64([3, 2])], constant=[1, 2], attributes=attributes)
cases.op("Col2Im/volume", [random(1, 8, 8), np.int64([3, 2, 3]), np.int64([2, 1, 2])])
cases.op("Col2Im/misfit", [random(1, 4, 5), np.int64([3, 3]), np.int64([2, 2])], why="5 patches for 4 positions")

cases.op("DeformConv/plain", [random(1, 5, 3, 4), random(2, 5, 2, 2), random(1, 8, 2, 3)], constant=[1], opset=19)
inputs = [random(2, 6, 4, 5), random(4, 3, 3, 2), random(2, 36, 2, 4), random(4), random(2, 18, 2, 4)]
cases.op("DeformConv/groups", inputs, attributes=attributes | {"group": 2, "offset_group": 3}, opset=22)
cases.op("DeformConv/misfit", [random(1, 1, 3, 3), random(1, 1, 2, 2), random(1, 8, 2, 1)], why="too few offsets")

cases.write()
