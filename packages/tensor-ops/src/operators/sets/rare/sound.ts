// TensorFlow Lite's spectra.
export * from "../../audio.ts";
export * from "../../complex.ts";
export * from "../../spectra.ts";
