// The script of an ONNX model's worker on the web, with WebGPU. It is built with all that it imports inside it.
import { chooseDevice } from "./devices/on-the-web.ts";
import { engine } from "./engines/onnx.ts";
import { webPlatform } from "./platforms/web.ts";
import { type Port, serve } from "./worker/serve.ts";

serve(self as unknown as Port, webPlatform, () => engine, chooseDevice);
