"""Writes packed-weights.jsonl: float models that ai-edge-quantizer quantizes, with what LiteRT computes for them.

Needs ai-edge-litert and ai-edge-quantizer.
"""
import base64
import json
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from ai_edge_quantizer import quantizer, recipe

random = np.random.default_rng(14)
TYPES = {"float32": schema.TensorType.FLOAT32, "int32": schema.TensorType.INT32}


def floats(*shape):
    return random.normal(size=shape).astype(np.float32)


def model_of(operator, given, constants, output_shape, options=None):
    """A model of one operator, which takes `given` and then the constants."""
    arrays = {"x": given, **{f"w{i}": array for i, array in enumerate(constants)}, "y": floats(*output_shape)}
    tensors = [
        schema.TensorT(name=name.encode(), shape=list(array.shape), type=TYPES[array.dtype.name], buffer=i + 1)
        for i, (name, array) in enumerate(arrays.items())
    ]
    data = [np.frombuffer(array.tobytes(), np.uint8) if name[0] == "w" else None for name, array in arrays.items()]
    last = len(tensors) - 1
    kind = getattr(schema.BuiltinOptions, type(options).__name__[:-1]) if options else 0
    node = schema.OperatorT(inputs=list(range(last)), outputs=[last], builtinOptionsType=kind, builtinOptions=options)
    code = getattr(schema.BuiltinOperator, operator)
    model = schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code)],
        subgraphs=[schema.SubGraphT(tensors=tensors, inputs=[0], outputs=[last], operators=[node])],
        buffers=[schema.BufferT(data=own) for own in [None, *data]],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytearray(builder.Output())


def run(model, given):
    interpreter = Interpreter(model_content=model)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], given)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


def run_dequantized(model, operator, given, constants, *rest):
    """LiteRT has no CPU kernel for blocks of 2 bits, so this runs a float model with the numbers that they stand for."""
    file = schema.ModelT.InitFromPackedBuf(model)
    tensors = file.subgraphs[0].tensors
    details = tensors[1].quantization.details
    packed, scales = (np.frombuffer(bytes(file.buffers[tensors[i].buffer].data), np.int8) for i in (1, details.scales))
    stored = np.stack([packed << shift >> 6 for shift in (6, 4, 2, 0)], -1).reshape(-1, details.blockSize)
    weights = (stored * scales.view(np.float16).astype(np.float32)[:, None]).reshape(constants[0].shape)
    return run(bytes(model_of(operator, given, [weights, *constants[1:]], *rest)), given)


def on_levels(*shape):
    """Floats that LiteRT's rounding of each row to 8 bits leaves as they are, so that its result is exact."""
    levels = random.integers(-128, 128, shape)
    levels[..., :2] = [-128, 127]
    return (levels / 64).astype(np.float32)


def recorded(name, array):
    return {"name": name, "dtype": array.dtype.name, "shape": list(array.shape), "data": base64.b64encode(array).decode()}


def case(operator, form, what, given, *rest):
    quantizing = quantizer.Quantizer(model_of(operator, given, *rest))
    quantizing.load_quantization_recipe(getattr(recipe, f"dynamic_{form}_afp32")())
    model = bytes(quantizing.quantize().quantized_model)
    result = run_dequantized(model, operator, given, *rest) if form == "wi2b32" else run(model, given)
    output = {**recorded("y", result), "atol": 1e-4 * float(np.abs(result).max()), "rtol": 0}
    runs = [{"inputs": [recorded("x", given)], "outputs": [output]}]
    return {"name": f"{operator}/{form}-{what}", "kind": "hybrid", "model": base64.b64encode(model).decode(), "runs": runs}


def cases():
    Options = schema.FullyConnectedOptionsT
    for form in ["wi4b32", "wi4b64", "wi2b32", "wi2c"]:
        yield case("FULLY_CONNECTED", form, "one-row", on_levels(1, 128), [floats(17, 128), floats(17)], [1, 17], Options())
        options = Options(fusedActivationFunction=schema.ActivationFunctionType.RELU, keepNumDims=True)
        yield case("FULLY_CONNECTED", form, "kept-axes", on_levels(1, 3, 64), [floats(16, 64)], [1, 3, 16], options)
    yield case("FULLY_CONNECTED", "wi2c", "short-rows", on_levels(2, 24), [floats(5, 24)], [2, 5], Options())
    for form in ["wi4b32", "wi2c"]:
        yield case("EMBEDDING_LOOKUP", form, "rows", np.array([4, 0, 4], np.int32), [floats(5, 64)], [3, 64])


lines = [json.dumps(own, separators=(",", ":")) + "\n" for own in cases()]
Path(__file__).with_suffix(".jsonl").write_text("".join(lines))
