"""Serves one model in Google's LiteRT, with XNNPACK.

Each line of standard input is JSON: a function's name, and then its arguments. The answer is a line of JSON too.
Bytes travel as Base64.
"""

import json
import sys
from base64 import b64decode, b64encode
from time import perf_counter, process_time

import numpy
from ai_edge_litert.interpreter import Interpreter


def load(content, threads):
    global model
    model = Interpreter(model_content=b64decode(content), num_threads=threads)
    model.allocate_tensors()
    return [port["name"] for port in model.get_output_details()]


def feeds_of(inputs):
    """Gives the model the inputs' shapes, and pairs each input's index with its array."""
    feeds = []
    for port, given in zip(model.get_input_details(), inputs, strict=True):
        if list(port["shape"]) != given["shape"]:
            model.resize_tensor_input(port["index"], given["shape"])
        feeds.append((port["index"], numpy.frombuffer(b64decode(given["data"]), port["dtype"]).reshape(given["shape"])))
    model.allocate_tensors()
    return feeds


def invoke(feeds):
    """Runs the model, and gives the milliseconds that it took."""
    for index, array in feeds:
        model.set_tensor(index, array)
    # Copies are left out, since Python's cost for them would count against LiteRT.
    start = perf_counter()
    model.invoke()
    return (perf_counter() - start) * 1000


def run(inputs):
    invoke(feeds_of(inputs))
    arrays = [model.get_tensor(port["index"]) for port in model.get_output_details()]
    return [{"dtype": a.dtype.name, "shape": a.shape, "data": b64encode(a.tobytes()).decode()} for a in arrays]


def fastest_run(inputs, duration_ms):
    feeds = feeds_of(inputs)
    deadline = perf_counter() + duration_ms / 1000
    fastest = invoke(feeds)
    while perf_counter() < deadline:
        fastest = min(fastest, invoke(feeds))
    return fastest


def cpu_ms():
    return process_time() * 1000


FUNCTIONS = {function.__name__: function for function in (load, run, fastest_run, cpu_ms)}

for line in sys.stdin:
    name, *arguments = json.loads(line)
    print(json.dumps(FUNCTIONS[name](*arguments)), flush=True)
