"""Makes one of transformers.js's data types from a float32 model: convert.py DTYPE SOURCE TARGET"""
import logging
import sys
from pathlib import Path

import onnx
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.quantization.matmul_bnb4_quantizer import MatMulBnb4Quantizer
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel


def four_bits(model):
    quantizer = MatMulNBitsQuantizer(model, block_size=32, is_symmetric=True)
    quantizer.process()
    return quantizer.model.model


def normal_floats(model):
    quantizer = MatMulBnb4Quantizer(model, MatMulBnb4Quantizer.NF4, block_size=64)
    quantizer.process()
    return quantizer.model.model


def half(model):
    return convert_float_to_float16(model, keep_io_types=True)


REWRITES = {"fp16": [half], "q4": [four_bits], "q4f16": [four_bits, half], "bnb4": [normal_floats]}


def convert(dtype, source, target):
    model = onnx.load(source)
    if dtype in REWRITES:
        for rewrite in REWRITES[dtype]:
            model = rewrite(model)
        OnnxModel(model).topological_sort()
        return onnx.save(model, target)
    # ONNX Runtime's ConvInteger takes only unsigned weights.
    convolves = any(node.op_type == "Conv" for node in model.graph.node)
    is_signed = {"int8": True, "uint8": False, "q8": not convolves}[dtype]
    # Seven bits keep ONNX Runtime's kernels for AVX2 from saturating, which would spoil it as a reference.
    quantize_dynamic(source, target, weight_type=QuantType.QInt8 if is_signed else QuantType.QUInt8, per_channel=is_signed,
                     reduce_range=is_signed, extra_options={"EnableSubgraph": True})


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    dtype, source, target = sys.argv[1:]
    partial = Path(f"{target}.partial")
    convert(dtype, source, partial)
    partial.replace(target)
