// The script of a `.tflite` model's worker on the web. It is built with all that it imports inside it.
import { engine } from "./engines/tflite.ts";
import { webPlatform } from "./platforms/web.ts";
import { type Port, serve } from "./worker/serve.ts";

serve(self as unknown as Port, webPlatform, () => engine);
