export { readTflite } from "./read-model.ts";
