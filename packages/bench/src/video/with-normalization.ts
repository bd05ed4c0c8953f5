import { Builder, ByteBuffer } from "flatbuffers";
import { type Fields, writeFlatbuffer } from "../generated/flatbuffer.ts";

/** The fields of TensorFlow Lite's `Model`. */
const [OPERATOR_CODES, SUBGRAPHS, BUFFERS, METADATA] = [1, 2, 4, 6];
const SCHEMA_VERSION = 3;

/** Metadata for one image input that takes values from 0 to 1, and one output. */
function metadataBlock(): Uint8Array {
  const floats = (value: number): Int32Array => new Int32Array(Float32Array.of(value).buffer);
  const rgbImage: Fields = [{ byte: 2 }, { table: [{ byte: 1 }] }];
  const normalization: Fields = [{ byte: 1 }, { table: [floats(0), floats(255)] }];
  const input: Fields = ["image", undefined, undefined, { table: rgbImage }, [normalization]];
  return writeFlatbuffer(
    [undefined, undefined, undefined, [[undefined, undefined, [input], [["mask"]]]]],
    "M001",
    1024,
  );
}

/** MediaPipe's tasks refuse a float model that states no normalisation. This puts a new root, which does, before the whole file. */
export function withNormalization(model: Uint8Array): Uint8Array<ArrayBuffer> {
  const [old, builder] = [new ByteBuffer(model), new Builder()];
  builder.prep(16, model.length);
  const start = builder.createByteVector(model) - 4;
  const root = old.readInt32(0);
  const vectorIn = (field: number): number => old.__indirect(root + old.__offset(root, 4 + 2 * field));
  const listOf = (items: number[]): number => {
    builder.startVector(4, items.length, 4);
    for (const item of items.toReversed()) builder.addOffset(item);
    return builder.endVector();
  };
  const tableOf = (children: Record<number, number>, [slot, number]: [slot: number, number: number]): number => {
    builder.startObject(METADATA + 1);
    for (const [field, child] of Object.entries(children)) builder.addFieldOffset(Number(field), child, 0);
    builder.addFieldInt32(slot, number, 0);
    return builder.endObject();
  };
  const list = vectorIn(BUFFERS);
  const buffers = Array.from({ length: old.readInt32(list) }, (_, i) => start - old.__indirect(list + 4 + 4 * i));
  const block = tableOf({ 0: builder.createByteVector(metadataBlock()) }, [1, 0]);
  const entry = tableOf({ 0: builder.createString("TFLITE_METADATA") }, [1, buffers.length]);
  const children = {
    [OPERATOR_CODES]: start - vectorIn(OPERATOR_CODES),
    [SUBGRAPHS]: start - vectorIn(SUBGRAPHS),
    [BUFFERS]: listOf([...buffers, block]),
    [METADATA]: listOf([entry]),
  };
  builder.finish(tableOf(children, [0, SCHEMA_VERSION]), "TFL3");
  return builder.asUint8Array().slice();
}
