import { MOST_GROUPS_ALONG_AXIS } from "../capabilities.ts";
import { roundUp } from "../round-up.ts";
import type { Faults } from "./faults.ts";

/** Where some bytes start. */
export interface Spot {
  readonly gpu: GPUBuffer;
  readonly offset: number;
}

/** Records commands, and submits them only when something must see their results. */
export class Commands {
  private readonly device: GPUDevice;
  private readonly faults: Faults;
  private encoder: GPUCommandEncoder | undefined;
  private pass: GPUComputePassEncoder | undefined;
  private pipeline: GPUComputePipeline | undefined;
  /** What the recorded commands use. Dispatches count as using everything. */
  private readonly copied = new Set<GPUBuffer>();
  hasDispatches = false;

  constructor(device: GPUDevice, faults: Faults) {
    this.device = device;
    this.faults = faults;
  }

  /** The encoder, outside any pass. */
  open(): GPUCommandEncoder {
    this.pass?.end();
    this.pass = this.pipeline = undefined;
    this.encoder ??= this.device.createCommandEncoder();
    return this.encoder;
  }

  /** Starts a pass for the dispatches that follow. */
  beginPass(descriptor?: GPUComputePassDescriptor): GPUComputePassEncoder {
    this.pass = this.open().beginComputePass(descriptor);
    return this.pass;
  }

  dispatch(pipeline: GPUComputePipeline, group: GPUBindGroup, workgroups: number): void {
    const pass = this.pass ?? this.beginPass();
    if (pipeline !== this.pipeline) pass.setPipeline(pipeline);
    pass.setBindGroup(0, group);
    const rows = Math.ceil(workgroups / MOST_GROUPS_ALONG_AXIS);
    pass.dispatchWorkgroups(Math.ceil(workgroups / rows), rows);
    this.pipeline = pipeline;
    this.hasDispatches = true;
  }

  /** Copies whole words, so up to three bytes more. */
  copy(from: Spot, to: Spot, bytes: number): void {
    if (bytes === 0 || from.gpu === to.gpu) return;
    this.open().copyBufferToBuffer(from.gpu, from.offset, to.gpu, to.offset, roundUp(bytes, 4));
    this.copied.add(from.gpu).add(to.gpu);
  }

  /** Writes some bytes now, and zeros up to a whole word. */
  upload({ gpu, offset }: Spot, given: Uint8Array): void {
    // Dawn for Node takes no shared memory.
    const bytes = given.buffer instanceof ArrayBuffer ? given : new Uint8Array(given);
    // The write goes ahead of every command that has not been submitted.
    if (this.hasDispatches || this.copied.has(gpu)) this.submit();
    const { queue } = this.device;
    const whole = bytes.length - (bytes.length % 4);
    if (whole > 0) queue.writeBuffer(gpu, offset, bytes.buffer, bytes.byteOffset, whole);
    if (whole === bytes.length) return;
    const tail = new Uint8Array(4);
    tail.set(bytes.subarray(whole));
    queue.writeBuffer(gpu, offset + whole, tail);
  }

  submit(): void {
    if (!this.encoder) return;
    const encoder = this.open();
    this.encoder = undefined;
    this.hasDispatches = false;
    this.copied.clear();
    this.faults.validating(() => this.device.queue.submit([encoder.finish()]));
  }
}
