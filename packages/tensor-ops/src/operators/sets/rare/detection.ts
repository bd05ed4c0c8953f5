// TensorFlow Lite's boxes, and MediaPipe's unpooling.
export * from "../../detection.ts";
export * from "../../unpooling.ts";
