// The script of a model's worker in Node. It is built with all that it imports inside it.
import { parentPort } from "node:worker_threads";
import { nodePlatform } from "./platforms/node.ts";
import { type Port, serve } from "./worker/serve.ts";

serve(parentPort as unknown as Port, nodePlatform);
