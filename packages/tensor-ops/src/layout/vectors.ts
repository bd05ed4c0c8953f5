import { type Operand, reshaped } from "../trace/operand.ts";

/** Runs a product of matrices on operands that may be vectors, and drops from the result the axes that those lack. */
export function withVectorsAsMatrices(
  a: Operand,
  b: Operand,
  { transposeA, transposeB }: { readonly transposeA?: boolean; readonly transposeB?: boolean },
  multiply: (a: Operand, b: Operand) => Operand,
): Operand {
  const [isRow, isColumn] = [a.shape.length === 1, b.shape.length === 1];
  const product = multiply(
    isRow ? reshaped(a, a.shape.toSpliced(transposeA ? 1 : 0, 0, 1)) : a,
    isColumn ? reshaped(b, b.shape.toSpliced(transposeB ? 0 : 1, 0, 1)) : b,
  );
  const shape = isRow ? product.shape.toSpliced(-2, 1) : product.shape;
  return reshaped(product, isColumn ? shape.slice(0, -1) : shape);
}
