// The patterns of several ONNX operators that are quicker as one.
export { foldScaling } from "./fold-scaling.ts";
