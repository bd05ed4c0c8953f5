// The entry of LiteRT.js's worker threads in Node. The script sees that it is in a worker, and starts itself.
import { evaluateBuild } from "./runtimes/litert-node.ts";

evaluateBuild("threaded");
