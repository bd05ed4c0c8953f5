import type { Flow, Place } from "@kernlet/runtime";
import { type KernelStep, type MapStep, readsOf, type Step, type Storage, writesOf } from "@kernlet/tensor-ops/steps";
import { type Block, flowOf } from "./flow.ts";
import type { Lifetime } from "./plan-arena.ts";

/** When a storage is first and last used. */
export type Use = { -readonly [End in "first" | "last"]: Lifetime[End] };

/** Lays the steps of one run of kernels out in a line, with those of its branches and loops, and notes what each uses. */
export class Schedule {
  readonly steps: (MapStep | KernelStep)[] = [];
  readonly constants = new Map<Storage, number>();
  readonly uses = new Map<Storage, Use>();
  /** The order of the steps, once it is known where each flag lies. Missing if each is carried out once. */
  readonly flow?: (placeOf: (flag: Storage) => Place) => Flow;
  private readonly homes = new Map<Storage, Storage>();
  private readonly isGiven: (storage: Storage) => boolean;
  private time = 0;

  /** @param isGiven Whether a storage holds data when the run starts. */
  constructor(steps: readonly Step[], isGiven: (storage: Storage) => boolean) {
    this.isGiven = isGiven;
    const flow = this.add({ steps, homes: this.homes });
    if (steps.some(flowOf)) this.flow = flow;
  }

  /** The storage whose memory another uses: its own, unless it is made in a cell. */
  homeOf(storage: Storage): Storage {
    const path: Storage[] = [];
    let home = storage;
    for (let next = this.homes.get(home); next; next = this.homes.get(home)) {
      path.push(home);
      home = next;
    }
    // A chain of copies may be as long as its block, so it is followed only once.
    for (const visited of path) this.homes.set(visited, home);
    return home;
  }

  private use(storages: readonly Storage[]): void {
    for (const storage of storages.map((own) => this.homeOf(own))) {
      if (storage.write) this.constants.set(storage, this.constants.get(storage) ?? this.constants.size);
      else
        this.uses.set(storage, {
          first: this.uses.get(storage)?.first ?? (this.isGiven(storage) ? -1 : this.time),
          last: this.time,
        });
    }
    this.time++;
  }

  private add({ steps, homes }: Block): Required<Schedule>["flow"] {
    for (const [storage, home] of homes) this.homes.set(storage, home);
    const items = steps.map((step): ((placeOf: (flag: Storage) => Place) => Flow[number]) => {
      const flow = flowOf(step);
      if (!flow) {
        this.use([...readsOf(step), ...writesOf(step)]);
        const index = this.steps.push(step as MapStep | KernelStep) - 1;
        return () => index;
      }
      const { kind, flag, blocks } = flow;
      if (kind === "if") {
        this.use([flag]);
        const [ifTrue, ifFalse] = blocks.map((block) => this.add(block));
        return (placeOf) => ({ kind, flag: placeOf(flag), ifTrue: ifTrue(placeOf), ifFalse: ifFalse(placeOf) });
      }
      const start = this.time;
      const head = this.add(blocks[0]);
      this.use([flag]);
      const body = this.add(blocks[1]);
      // What a loop takes from before it is needed again in the next round.
      for (const use of this.uses.values()) if (use.first < start && use.last >= start) use.last = this.time - 1;
      const [label] = step.labels;
      return (placeOf) => ({ kind, label, head: head(placeOf), flag: placeOf(flag), body: body(placeOf) });
    });
    return (placeOf) => items.map((item) => item(placeOf));
  }
}
