"""Writes numpy.json: .npy files as NumPy writes them, in base64. Run it in this folder."""

import base64
import io
import json

import numpy as np

files = {}


def add(name, array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    files[name] = base64.b64encode(file.getvalue()).decode()


def add_layouts(name, array):
    swapped = array.astype(array.dtype.newbyteorder(">"))
    add(name, array)
    add(f"{name} big-endian", swapped)
    add(f"{name} fortran", np.asfortranarray(array))
    add(f"{name} big-endian fortran", np.asfortranarray(swapped))


count = np.arange(12).reshape(2, 3, 2)
for dtype in "int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64".split():
    add_layouts(dtype, count.astype(dtype))
add_layouts("bool", count % 3 == 0)
add_layouts("float16", np.array([[1, -2], [0.5, np.inf]], "float16"))
add_layouts("complex64", np.array([[1 + 2j, 3 - 4j], [5j, 6]], "complex64"))
add_layouts("unicode", np.array([["", "a\0b"], ["né", "\U0001f600 ok"]]))
add_layouts("bytes", np.array([[b"", b"a\0b"], ["né".encode(), b"last"]]))
add_layouts("int64 limits", np.array([[-(2**63), 2**63 - 1], [2**53 + 1, -1]], "int64"))
add("scalar", np.array(2.5, "float32"))
add("string scalar", np.array("hi"))
add("vector", np.array([1, 2, 3], "int16"))
add("empty", np.zeros((2, 0, 3), "float32"))
for major in 2, 3:
    add(f"format {major}", count.astype("int32"), (major, 0))
add("structured", np.zeros(2, [("名", "f4"), ("shape", "i4", (2,))]), (3, 0))
add("objects", np.array([None, 1], object))
add("complex128", np.zeros(2, "complex128"))
add("dates", np.zeros(2, "datetime64[s]"))

with open("numpy.json", "w") as out:
    json.dump(files, out, indent=0)
