export { type Native, openNative } from "./open.ts";
export type { NativeOptions } from "./options.ts";
