// ONNX's spectra and recurrent layers.
export * from "../../recurrent-layer.ts";
export * from "../../signals.ts";
