import { SymbolTable } from "@kernlet/symbol-table";
import {
  checkTensor,
  elementCount,
  formatType,
  KernletError,
  quote,
  type Shape,
  type Tensor,
  type TypedArray,
} from "@kernlet/tensor-types";
import type { Held, Port } from "./program.ts";
import type { ResidentTensor } from "./resident.ts";

/** A tensor, one that is resident in the model, or bare data where the length settles the shape. */
export type Input = Tensor | Omit<ResidentTensor, "readSync"> | TypedArray | Uint8ClampedArray | readonly string[];

/** A model's inputs, by name or by position. */
export type Inputs = Readonly<Record<string, Input>> | readonly Input[];

/** The only shape in which an input holds so many values. */
function settledShape({ dtype, shape }: Port, length: number): Shape {
  const open = shape.filter((size) => size === -1).length;
  if (open === 0) return shape;
  const unit = elementCount(shape.map(Math.abs)) * (dtype === "complex64" ? 2 : 1);
  if (length % unit > 0) throw new KernletError("InvalidShape", `got ${length} values, no multiple of ${unit}`);
  if (unit > 0 && (open === 1 || length === unit)) return shape.map((size) => (size === -1 ? length / unit : size));
  throw new KernletError("InvalidShape", `${length} values fit several shapes, so pass { dtype, shape, data }`);
}

function fitsShape({ shape, anyRank }: Port, given: Shape): boolean {
  return anyRank || (given.length === shape.length && shape.every((size, axis) => size === -1 || size === given[axis]));
}

/** A copy of a given shape. Code that was written for ONNX Runtime passes a scalar as a list of one. */
function shapeAs({ shape, anyRank }: Port, given: Shape): Shape {
  return shape.length === 0 && !anyRank && given.length === 1 && given[0] === 1 ? [] : given.slice();
}

/** Finds what stands behind an input, if it is resident in this model. */
type FindHeld = (input: Input) => Held | undefined;

function checkInput(port: Port, given: Input, findHeld?: FindHeld): Tensor | Held {
  try {
    const isBare = ArrayBuffer.isView(given) || Array.isArray(given);
    if (isBare && port.anyRank && given.length !== 1) {
      throw new KernletError("InvalidShape", "it may also have any other shape, given as { dtype, shape, data }");
    }
    const held = isBare ? undefined : findHeld?.(given);
    if (!isBare && !held && typeof (given as Partial<ResidentTensor> | null)?.read === "function") {
      throw new KernletError("InvalidArgument", "it is not resident in this model: pass what its read() gives");
    }
    const tensor =
      held ?? checkTensor(isBare ? { dtype: port.dtype, shape: settledShape(port, given.length), data: given } : given);
    if (tensor.dtype !== port.dtype) throw new KernletError("InvalidType", `got ${formatType(tensor)}`);
    const shape = shapeAs(port, tensor.shape);
    if (!fitsShape(port, shape)) throw new KernletError("InvalidShape", `got ${formatType(tensor)}`);
    const { dtype, quantization } = port;
    if (held) return { dtype, shape, quantization, buffer: held.buffer };
    const { data } = tensor as Tensor;
    return (quantization ? { dtype, shape, quantization, data } : { dtype, shape, data }) as Tensor;
  } catch (error) {
    if (!(error instanceof KernletError)) throw error;
    throw new KernletError(error.code, `input ${quote(port.name)} must be ${formatType(port)}: ${error.message}`);
  }
}

/** No input is a string, so that is what tells a tensor from inputs by name, and strings from inputs by position. */
function isLone(inputs: Inputs | Input): inputs is Input {
  return ArrayBuffer.isView(inputs) || typeof Reflect.get(inputs, Array.isArray(inputs) ? 0 : "dtype") === "string";
}

/** Binds what a caller passes to the names of a model's inputs. */
export class InputScope {
  private readonly ports: readonly Port[];
  /** Each name's place among the ports. */
  private readonly symbols = new SymbolTable();

  constructor(ports: readonly Port[]) {
    this.ports = ports;
    for (const [place, { name, aliases = [] }] of ports.entries()) {
      for (const key of [name, ...aliases]) this.symbols.register(key, "int32", place);
    }
  }

  /** Checks the inputs, and returns them in the order of the function's arguments. */
  bind(inputs: Inputs | Input): Tensor[];
  /** The same for a model that can hold tensors. */
  bind(inputs: Inputs | Input, findHeld: FindHeld): (Tensor | Held)[];
  bind(inputs: Inputs | Input, findHeld?: FindHeld): (Tensor | Held)[] {
    const listed = this.inOrder(inputs);
    if (listed.length > this.ports.length) throw this.unknown(`at position ${this.ports.length}`);
    const args: (Tensor | Held)[] = [];
    this.ports.forEach((port, place) => {
      if (listed[place] === undefined) {
        throw new KernletError("MissingInput", `input ${quote(port.name)}, ${formatType(port)}, is missing`);
      }
      args[port.position] = checkInput(port, listed[place], findHeld);
    });
    return args;
  }

  private inOrder(inputs: Inputs | Input): readonly Input[] {
    if (typeof inputs !== "object" || inputs === null || (isLone(inputs) && this.ports.length !== 1)) {
      const problem = `pass the inputs as an object by name or an array by position: ${this.expected()}`;
      throw new KernletError("InvalidArgument", problem);
    }
    if (isLone(inputs)) return [inputs];
    if (Array.isArray(inputs)) return inputs;
    const listed: Input[] = [];
    for (const [name, input] of Object.entries(inputs)) {
      const place = this.symbols.find(name)?.get("int32");
      if (place === undefined) throw this.unknown(quote(name));
      if (listed[place] !== undefined) {
        throw new KernletError("InvalidArgument", `input ${quote(name)} is given under another name too`);
      }
      listed[place] = input;
    }
    return listed;
  }

  private expected(): string {
    const describe = (port: Port): string =>
      `${[port.name, ...(port.aliases ?? [])].map(quote).join(" or ")} ${formatType(port)}`;
    return this.ports.map(describe).join(", ") || "no inputs";
  }

  private unknown(which: string): KernletError {
    return new KernletError("UnknownInput", `there is no input ${which}; the model takes ${this.expected()}`);
  }
}
