import { SymbolTable } from "@kernlet/symbol-table";
import {
  checkTensor,
  formatType,
  KernletError,
  quote,
  type Tensor,
  type TypedArray,
  typeOf,
} from "@kernlet/tensor-types";
import type { Port } from "./program.ts";

/** A tensor, or its bare data where the input's shape is fixed. */
export type Input = Tensor | TypedArray | Uint8ClampedArray | readonly string[];

/** A model's inputs, by name or by position. */
export type Inputs = Readonly<Record<string, Input>> | readonly Input[];

function checkInput(port: Port, given: Input): Tensor {
  const fail = (code: string, problem: string): KernletError =>
    new KernletError(code, `input ${quote(port.name)} must be ${formatType(port)}: ${problem}`);
  const isBare = ArrayBuffer.isView(given) || Array.isArray(given);
  if (isBare && port.shape.includes(-1))
    throw fail("InvalidShape", "its shape is dynamic, so pass { dtype, shape, data }");
  let tensor: Tensor;
  try {
    tensor = checkTensor(isBare ? { dtype: port.dtype, shape: port.shape, data: given } : given);
  } catch (error) {
    throw error instanceof KernletError ? fail(error.code, error.message) : error;
  }
  const { dtype, shape, data } = tensor;
  if (dtype !== port.dtype) throw fail("InvalidType", `got ${formatType(tensor)}`);
  if (shape.length !== port.shape.length || port.shape.some((size, axis) => size !== -1 && size !== shape[axis])) {
    throw fail("InvalidShape", `got ${formatType(tensor)}`);
  }
  return { ...typeOf(port), shape: [...shape], data } as Tensor;
}

/** Binds what a caller passes to the names of a model's inputs. */
export class InputScope {
  private readonly ports: readonly Port[];
  private readonly symbols = new SymbolTable();

  constructor(ports: readonly Port[]) {
    this.ports = ports;
    for (const { name } of ports) this.symbols.register(name);
  }

  /** Checks the inputs, and returns them in the order of the function's arguments. */
  bind(inputs: Inputs): Tensor[] {
    const { ports, symbols } = this;
    const expected = (): string =>
      ports.map((port) => `${quote(port.name)} ${formatType(port)}`).join(", ") || "no inputs";
    if (typeof inputs !== "object" || inputs === null || ArrayBuffer.isView(inputs)) {
      throw new KernletError(
        "InvalidArgument",
        `pass the inputs as an object by name or an array by position: ${expected()}`,
      );
    }
    const isList = Array.isArray(inputs);
    const unknown = isList
      ? inputs.length > ports.length && `at position ${ports.length}`
      : Object.keys(inputs)
          .filter((name) => !symbols.find(name))
          .map(quote)[0];
    if (unknown) throw new KernletError("UnknownInput", `there is no input ${unknown}; the model takes ${expected()}`);

    const args: Tensor[] = [];
    ports.forEach((port, i) => {
      const given = isList
        ? inputs[i]
        : Object.getOwnPropertyDescriptor(inputs, port.name) && (inputs as Record<string, Input>)[port.name];
      if (given === undefined)
        throw new KernletError("MissingInput", `input ${quote(port.name)}, ${formatType(port)}, is missing`);
      args[port.position] = checkInput(port, given);
    });
    return args;
  }
}
