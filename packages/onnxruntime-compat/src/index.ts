import * as ort from "./api.ts";

export * from "./api.ts";
export default ort;
