import type { SpawnWorker } from "@kernlet/runtime";
import type { OpenOnDisk } from "../files/model-files.ts";

/** What differs between Node and other hosts, on the thread that compiles and runs a model. */
export interface Platform {
  readonly open?: OpenOnDisk;
  /** How many threads can share memory and run at once. */
  mostThreads(): number;
  readonly spawnWorker: SpawnWorker;
}
