"""Builds tiny ONNX models, and records what ONNX Runtime computes for them. See README.md."""
import base64
import json
import zlib
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

onnxruntime.set_default_logger_severity(4)
node = helper.make_node


def encode(name, array):
    array = np.asarray(array)
    if array.dtype.kind in "OU":
        return {"name": name, "dtype": "string", "shape": array.shape, "strings": array.ravel().tolist()}
    return {"name": name, "dtype": array.dtype.name, "shape": array.shape, "data": base64.b64encode(array.tobytes()).decode()}


def tolerance(array, steps):
    if array.dtype.kind != "f":
        return {"atol": steps, "rtol": 0}
    largest = float(np.abs(array[np.isfinite(array)]).max(initial=0))
    share = 2e-3 if array.dtype == np.float16 else 1e-5
    return {"atol": float(f"{share * largest + steps:.3g}"), "rtol": max(share, 1e-4)}


def evaluator(model, oracle):
    if oracle == "reference":
        return ReferenceEvaluator(model)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # Without this, its 8-bit products saturate on a CPU that lacks VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def declare(name, arrays):
    """A size that differs between the runs is open."""
    arrays = [np.asarray(array) for array in arrays]
    dtype = helper.np_dtype_to_tensor_dtype(np.dtype(object) if arrays[0].dtype.kind == "U" else arrays[0].dtype)
    sizes = zip(*(array.shape for array in arrays))
    return helper.make_tensor_value_info(name, dtype, [own[0] if len(set(own)) == 1 else None for own in sizes])


class Family:
    """The cases of one script, which go into the .jsonl file beside it."""

    def __init__(self, script):
        self.path = Path(script).with_suffix(".jsonl")
        self.rng = np.random.default_rng(zlib.crc32(self.path.stem.encode()))
        self.cases = {}

    def random(self, *shape, dtype="float32", low=-2, high=2):
        if dtype == "bool":
            return np.asarray(self.rng.random(shape) < 0.5)
        draw = self.rng.uniform if "float" in dtype else self.rng.integers
        return np.asarray(draw(low, high, shape)).astype(dtype)

    def graph(self, name, nodes, runs, constants=None, outputs=None, opset=21, functions=(), oracle="onnxruntime", steps=0, why=None):
        """
        `runs` is a dict of inputs, or a list of those. The outputs are the last node's by default.
        `steps` is added to the allowed error. With `why`, the model must be refused, and nothing is recorded.
        """
        assert name not in self.cases, name
        runs = runs if isinstance(runs, list) else [runs]
        outputs = outputs or [output for output in nodes[-1].output if output]
        graph = helper.make_graph(
            nodes,
            "case",
            [declare(key, [run[key] for run in runs]) for key in runs[0]],
            [onnx.ValueInfoProto(name=output) for output in outputs],
            [numpy_helper.from_array(np.asarray(array), key) for key, array in (constants or {}).items()],
        )
        versions = opset if isinstance(opset, dict) else {"": opset}
        versions = {**{own.domain: 1 for own in nodes}, **versions}
        imports = [helper.make_opsetid(*pair) for pair in versions.items()]
        model = helper.make_model(graph, opset_imports=imports, functions=functions, ir_version=10, producer_name="")
        runs = [{key: np.asarray(array) for key, array in run.items()} for run in runs]
        session = None if why else evaluator(model, oracle)
        results = [[np.asarray(result) for result in session.run(None, run)] if session else [] for run in runs]
        for info, arrays in zip(model.graph.output, zip(*results)):
            info.CopyFrom(declare(info.name, arrays))
        self.cases[name] = {
            "name": name,
            "kind": str(versions.get(nodes[-1].domain)),
            **({"why": why} if why else {"oracle": oracle}),
            "model": base64.b64encode(model.SerializeToString()).decode(),
            "runs": [
                {
                    "inputs": [encode(*pair) for pair in run.items()],
                    "outputs": [encode(key, array) | tolerance(array, steps) for key, array in zip(outputs, own)],
                }
                for run, own in zip(runs, results)
            ],
        }

    def op(self, name, inputs, constant=(), outputs=1, attributes=None, **settings):
        """
        One node, whose operator is `name` up to its slash. An input is an array, None, or a list with one array for
        each run. Those at the positions in `constant` are initializers.
        """
        domain, _, operator = name.split("/")[0].rpartition(".")
        names = ["" if value is None else f"in{i}" for i, value in enumerate(inputs)]
        fed = {key: value for i, (key, value) in enumerate(zip(names, inputs)) if key and i not in constant}
        count = max([len(value) for value in fed.values() if isinstance(value, list)], default=1)
        runs = [{key: value[run] if isinstance(value, list) else value for key, value in fed.items()} for run in range(count)]
        nodes = [node(operator, names, [f"out{i}" for i in range(outputs)], domain=domain, **(attributes or {}))]
        self.graph(name, nodes, runs, {names[i]: inputs[i] for i in constant if names[i]}, **settings)

    def write(self):
        self.path.write_text("".join(json.dumps(case, separators=(",", ":")) + "\n" for case in self.cases.values()))
