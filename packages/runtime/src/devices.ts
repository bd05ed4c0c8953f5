// What a package needs to run programs on a device of its own.
export { type Block, type Claim, isClaim, released } from "./caches.ts";
export { type Destination, destinationsOf } from "./destinations.ts";
export { type Device, download, isHeld, type LinkedRun, NoRoom, type Run } from "./device.ts";
export { failureOf } from "./failure.ts";
export { type Manner, openModel } from "./model.ts";
export { clearOf, deliver } from "./outputs.ts";
export { withOwnShape } from "./ports.ts";
export { type Observed, profile } from "./profile.ts";
export { heldBy, residentOf } from "./resident.ts";
export type { RunState } from "./run-state.ts";
export { inRun, type Lease, type Session, withRoom } from "./session.ts";
export { NO_SIZES, type SizeValues, sizeOf, typeAt } from "./sizes.ts";
export type { State } from "./state.ts";
export type { Task } from "./task.ts";
export { WasmDevice } from "./wasm/wasm-device.ts";
