// The script of a model's worker in Node.
import { parentPort } from "node:worker_threads";
import { chooseDevice } from "./devices/in-node.ts";
import { importEngine } from "./engines/import-whole.ts";
import { nodePlatform } from "./platforms/node.ts";
import { type Port, serve } from "./worker/serve.ts";

serve(parentPort as unknown as Port, nodePlatform, importEngine, chooseDevice);
