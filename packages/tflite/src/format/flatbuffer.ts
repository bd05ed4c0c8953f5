import type { Bytes } from "@kernlet/graph/files";
import { type DataArrays, type DataType, tensorFromBytes, typeInfo } from "@kernlet/tensor-types";
import { damaged } from "../errors.ts";
import type { ModelFile } from "./model-file.ts";

const TABLE_COST = 64;
const NUMBER_COST = 8;

/**
 * A table of a flatbuffer. A field is named by its position in the schema, where a union takes two: type, then value.
 * A field that is absent reads as its default, as an empty vector, or as a table with every field absent.
 */
export class Table {
  readonly file: ModelFile;
  readonly #start: number = 0;
  /** Where the list of the fields' offsets starts. */
  readonly #offsets: number = 0;
  readonly #fieldCount: number = 0;

  /** The table that the offset at `pointer` leads to. Without one, a table with every field absent. */
  constructor(file: ModelFile, pointer?: number) {
    this.file = file;
    if (pointer === undefined) return;
    file.spend(TABLE_COST);
    this.#start = pointer + file.uint32(pointer);
    const vtable = this.#start - (file.uint32(this.#start) | 0);
    const vtableSize = file.uint16(vtable);
    if (vtableSize < 4 || vtableSize % 2) throw damaged(`the table at byte ${this.#start} is malformed`);
    this.#offsets = file.check(vtable, vtableSize) + 4;
    this.#fieldCount = vtableSize / 2 - 2;
  }

  /** Where a field of `size` bytes lies, if it is present. */
  #find(field: number, size: number): number | undefined {
    const offset = field < this.#fieldCount && this.file.uint16(this.#offsets + 2 * field);
    return offset ? this.file.check(this.#start + offset, size) : undefined;
  }

  has(field: number): boolean {
    return this.#find(field, 0) !== undefined;
  }

  /** A one-byte field, such as an enum. */
  byte(field: number, fallback = 0): number {
    const at = this.#find(field, 1);
    return at === undefined ? fallback : this.file.uint8(at);
  }

  bool(field: number, fallback = false): boolean {
    return this.byte(field, Number(fallback)) !== 0;
  }

  int32(field: number, fallback = 0): number {
    const at = this.#find(field, 4);
    return at === undefined ? fallback : this.file.uint32(at) | 0;
  }

  int64(field: number): bigint {
    const at = this.#find(field, 8);
    return at === undefined ? 0n : this.file.int64(at);
  }

  float32(field: number, fallback = 0): number {
    const at = this.#find(field, 4);
    return at === undefined ? fallback : this.file.float32(at);
  }

  /** Where a vector lies whose elements take `width` bytes each. */
  #vector(field: number, width: number): { start: number; end: number } {
    const pointer = this.#find(field, 4);
    if (pointer === undefined) return { start: 0, end: 0 };
    const start = pointer + this.file.uint32(pointer) + 4;
    const length = this.file.uint32(start - 4) * width;
    return { start, end: this.file.check(start, length) + length };
  }

  #part(field: number, width: number): Bytes {
    const { start, end } = this.#vector(field, width);
    return this.file.part(start, end - start);
  }

  /** A vector whose elements take `width` bytes each. It may share the file's memory. */
  bytes(field: number, width = 1): Uint8Array {
    return this.file.read(this.#part(field, width));
  }

  /** A vector of bytes, or the data after the flatbuffer that the fields `offsetField` and the next one point to. */
  payload(field: number, offsetField: number): Bytes {
    if (!this.has(offsetField)) return this.#part(field, 1);
    const [offset, size] = [offsetField, offsetField + 1].map((own) => Number(BigInt.asUintN(64, this.int64(own))));
    // Writers leave an offset of 1 as a placeholder.
    return offset > 1 ? this.file.part(offset, size) : this.#part(field, 1);
  }

  /** A vector as a typed array, which may share the file's memory. */
  array<E extends "uint8" | "uint16" | "int32">(field: number, dtype: E): DataArrays[E] {
    const width = typeInfo(dtype).bytes;
    const bytes = this.bytes(field, width);
    this.file.spend(bytes.length);
    return tensorFromBytes<DataType>({ dtype, shape: [bytes.length / width] }, bytes).data as DataArrays[E];
  }

  /** A vector as a plain array. */
  numbers(field: number, dtype: "int32" | "int64" | "float32" = "int32"): number[] {
    const { file } = this;
    const width = dtype === "int64" ? 8 : 4;
    const { start, end } = this.#vector(field, width);
    this.file.spend((NUMBER_COST * (end - start)) / width);
    const numbers: number[] = [];
    for (let at = start; at < end; at += width) {
      if (dtype === "int64") numbers.push(file.uint32(at) + (file.uint32(at + 4) | 0) * 2 ** 32);
      else numbers.push(dtype === "int32" ? file.uint32(at) | 0 : file.float32(at));
    }
    return numbers;
  }

  string(field: number): string {
    const bytes = this.bytes(field);
    this.file.spend(bytes.length);
    // A copy, since browsers refuse to decode shared memory.
    return this.file.decoder.decode(bytes.slice());
  }

  table(field: number): Table {
    return new Table(this.file, this.#find(field, 4));
  }

  tables(field: number): Table[] {
    const { start, end } = this.#vector(field, 4);
    const tables: Table[] = [];
    for (let at = start; at < end; at += 4) tables.push(new Table(this.file, at));
    return tables;
  }

  /** The value of the union whose type is at `field`, if it is of this `type`. */
  union(field: number, type: number | undefined): Table {
    return this.byte(field) === type ? this.table(field + 1) : new Table(this.file);
  }
}
