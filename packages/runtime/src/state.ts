import { byteLength, type Tensor } from "@kernlet/tensor-types";
import { type Device, download, isHeld } from "./device.ts";
import type { CompiledModel, Content, DeviceBuffer } from "./program.ts";
import type { RunState } from "./run-state.ts";

/** One variable, or half of a table. */
interface Slot {
  readonly initial: Tensor | null;
  readonly isTable?: boolean;
  content: Content;
  /** One is enough, unless its data is still to be read when new data is written. */
  buffers: DeviceBuffer[];
}

function dataOf(content: Content): unknown {
  return isHeld(content) ? content.buffer : content?.data;
}

/** The variables and tables of one stream. Numbers that a run changes stay on the device, in buffers that are used again. */
export class State {
  private readonly device: Device;
  private readonly slots: readonly Slot[];

  constructor(device: Device, state: CompiledModel["state"]) {
    this.device = device;
    this.slots = state.map(({ initial, isTable }) => ({ initial, isTable, content: initial, buffers: [] }));
  }

  values(): Content[] {
    return this.slots.map(({ content }) => content);
  }

  /** Makes room for the state that a run has given, and returns the function that takes it. Only this part can fail. */
  stage(next: readonly Content[], run: RunState): () => void {
    const contents = this.slots.map((slot, i): Content => {
      const content = next[i];
      if (!content || dataOf(content) === dataOf(slot.content)) return content;
      if (slot.isTable || content.dtype === "string") {
        return isHeld(content) ? download(this.device, content) : run.owned(content);
      }
      const { dtype, shape, quantization } = content;
      return { dtype, shape, quantization, buffer: this.bufferFor(slot, byteLength(content), next) };
    });
    return () => {
      contents.forEach((content, i) => {
        const source = next[i];
        if (source && source !== content && isHeld(content)) this.device.write(content.buffer, source);
        this.slots[i].content = content;
      });
    };
  }

  /** Goes back to the first values, and frees the buffers. */
  readonly reset = (): void => {
    for (const slot of this.slots) {
      for (const buffer of slot.buffers.splice(0)) this.device.free(buffer);
      slot.content = slot.initial;
    }
  };

  /** Frees all that the present values do not need. */
  trim(): void {
    for (const slot of this.slots) {
      this.dropSpares(slot);
      if (isHeld(slot.content)) this.device.shrink(slot.content.buffer, byteLength(slot.content));
    }
  }

  private dropSpares(slot: Slot): void {
    for (const own of slot.buffers) if (own !== dataOf(slot.content)) this.device.free(own);
    slot.buffers = slot.buffers.filter((own) => own === dataOf(slot.content));
  }

  private bufferFor(slot: Slot, bytes: number, next: readonly Content[]): DeviceBuffer {
    const fitting = slot.buffers.find((own) => own.size >= bytes && next.every((other) => dataOf(other) !== own));
    if (fitting) return fitting;
    this.dropSpares(slot);
    const buffer = this.device.allocate(bytes);
    slot.buffers.push(buffer);
    return buffer;
  }
}
