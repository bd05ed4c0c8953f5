// The script of a model's worker in Node.
import { parentPort } from "node:worker_threads";
import { importDevice } from "./devices/import-choice.ts";
import { importEngine } from "./engines/import-whole.ts";
import { nodePlatform } from "./platforms/node.ts";
import { type Port, serve } from "./worker/serve.ts";

serve(parentPort as unknown as Port, nodePlatform, importEngine, importDevice);
