// What the readers of all formats share. It is an entry of its own, since it decides which reader is loaded.
export { type Bytes, plainBytes } from "./files/bytes.ts";
export { type FileFormat, HEAD_BYTES, identify } from "./files/identify.ts";
