import type { Attributes, Value } from "@kernlet/graph";
import { Unsupported } from "../errors.ts";
import type { NodeReader, Rows } from "../reading/node.ts";
import { dataTypeOf, workingType } from "../tensors/types.ts";
import { convolutionOptions } from "./convolution.ts";

/**
 * What DynamicQuantizeLinear's integers are less their zero point. The products that read them share this, so that the
 * quantizing map writes it and nothing else.
 */
const centredForms = new WeakMap<Value, { readonly zeroPoint: Value; readonly centred: Value }>();

function granularity(n: NodeReader): Attributes {
  return { axis: n.int("axis", 1), blockSize: n.int("block_size", 0) };
}

function quantize(n: NodeReader): Value {
  const [zeroPoint, wanted, divides] = [n.optional(2), n.int("output_dtype", 0), n.int("precision", 0)];
  const precision = divides ? dataTypeOf(divides) : "float32";
  if (workingType(precision) !== "float32") throw new Unsupported(`precision ${precision}`);
  const [input, scale] = [0, 1].map((position) => n.cast(n.input(position), "float32"));
  const options = { ...granularity(n), overflows: !n.flag("saturate", true), precision };
  return n.op(
    "quantizeLinear",
    [input, scale, zeroPoint],
    options,
    wanted ? dataTypeOf(wanted) : (zeroPoint?.dtype ?? "uint8"),
  );
}

function dequantize(n: NodeReader): Value {
  // Every type that it may name is float32 inside the graph.
  n.ignore("output_dtype");
  return n.op("dequantizeLinear", [n.input(0), n.input(1), n.optional(2)], granularity(n), "float32");
}

function quantizeDynamically(n: NodeReader, input: Value): Value[] {
  const [scale, zeroPoint] = n.writer.node("chooseQuantization", [input], {}, ["float32", "uint8"]);
  const stored = n.op("quantizeLinear", [input, scale, zeroPoint], {}, "uint8");
  centredForms.set(stored, { zeroPoint, centred: n.op("centre", [stored, zeroPoint], {}, "int16") });
  return [stored, scale, zeroPoint];
}

type Factors = readonly [input: Value, weights: Value, inputZero?: Value, weightsZero?: Value];

function sums(
  n: NodeReader,
  operator: string,
  [input, weights, inputZero, weightsZero]: Factors,
  options: Attributes,
): Value {
  const known = centredForms.get(input);
  const centred = known?.zeroPoint === inputZero ? known?.centred : undefined;
  return n.op(operator, [input, weights, inputZero, weightsZero, centred], options, "int32");
}

function factorsOf(n: NodeReader, firstZero: number): Factors {
  return [n.input(0), n.input(1), n.optional(firstZero), n.optional(firstZero + 1)];
}

function scaledProduct(n: NodeReader, factors: Factors, scales: readonly Value[], bias: Value | undefined): Value {
  const real = n.cast(sums(n, "integerMatmul", factors, { takesVectors: true }), "float32");
  const scaled = n.op("multiply", [real, n.op("multiply", scales)]);
  return bias ? n.op("add", [scaled, bias]) : scaled;
}

export const quantization: Rows = {
  ConvInteger: (n) => sums(n, "integerConvolution", factorsOf(n, 2), convolutionOptions(n)),
  DequantizeLinear: dequantize,
  DynamicQuantizeLinear: (n) => quantizeDynamically(n, n.input()),
  MatMulInteger: (n) => sums(n, "integerMatmul", factorsOf(n, 2), { takesVectors: true }),
  QuantizeLinear: quantize,
  "com.microsoft.DequantizeLinear": dequantize,
  "com.microsoft.DynamicQuantizeMatMul"(n) {
    const [stored, scale, zeroPoint] = quantizeDynamically(n, n.input());
    return scaledProduct(n, [stored, n.input(1), zeroPoint, n.optional(3)], [scale, n.input(2)], n.optional(4));
  },
  "com.microsoft.GatherBlockQuantized"(n) {
    const [axis, blockAxis] = [n.int("gather_axis", 0), n.int("quantize_axis", 1)];
    const options = { bits: n.int("bits", 4), blockSize: n.int("block_size", 128), axis, blockAxis };
    return n.op("gatherBlocks", [n.input(0), n.input(1), n.input(2), n.optional(3)], options, "float32");
  },
  "com.microsoft.MatMulIntegerToFloat": (n) =>
    scaledProduct(n, factorsOf(n, 4), [n.input(2), n.input(3)], n.optional(6)),
  "com.microsoft.MatMulNBits"(n) {
    // From level 2 on, the input may be rounded to 11 bits or fewer.
    const mayRound = n.int("accuracy_level", 0) >= 2;
    if (n.flag("weight_prepacked")) throw new Unsupported("weight_prepacked");
    const options = { bits: n.int("bits", 4), blockSize: n.int("block_size"), depth: n.int("K"), columns: n.int("N") };
    const [product, bias] = [
      n.op("matmulBlocks", [n.input(0), n.input(1), n.input(2), n.optional(3)], { ...options, mayRound }),
      n.optional(5),
    ];
    return bias ? n.op("add", [product, bias]) : product;
  },
  "com.microsoft.QuantizeLinear": quantize,
};
