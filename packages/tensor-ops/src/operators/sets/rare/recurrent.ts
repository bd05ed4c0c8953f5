// TensorFlow Lite's recurrent layers.
export * from "../../recurrent.ts";
export * from "../../svdf.ts";
