"""Times native TensorFlow Lite, with XNNPACK, on one thread: python tflite.py MODEL INPUT...

Each INPUT is a file of raw bytes. For each line of standard input, it runs the model for that many milliseconds, and
prints how long the fastest run took.
"""

import sys
from time import perf_counter

import numpy
import tensorflow

model = tensorflow.lite.Interpreter(model_path=sys.argv[1], num_threads=1)
model.allocate_tensors()
inputs = [
    (port["index"], numpy.fromfile(path, port["dtype"]).reshape(port["shape"]))
    for port, path in zip(model.get_input_details(), sys.argv[2:], strict=True)
]

for line in sys.stdin:
    deadline = perf_counter() + float(line) / 1000
    times = []
    while not times or perf_counter() < deadline:
        for index, data in inputs:
            model.set_tensor(index, data)
        # Copies are left out, since Python's cost for them would count against TensorFlow Lite.
        start = perf_counter()
        model.invoke()
        times.append(perf_counter() - start)
    print(min(times) * 1000, flush=True)
