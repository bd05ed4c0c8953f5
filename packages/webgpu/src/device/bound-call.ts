import type { KernelCall } from "@kernlet/runtime";
import type { Observed } from "@kernlet/runtime/devices";
import type { ShaderCall } from "../lowering/code.ts";
import { UNIFORM_BYTES } from "../lowering/parameters.ts";
import type { Compiling } from "./pipelines.ts";
import type { Region } from "./pool.ts";

/** Caches take turns in a few buffers, so a call remembers the bind groups for more than the last. */
const MOST_GROUPS = 4;

/** A call, with its sizes and its bind group as they are in the run at hand. */
export class BoundCall implements Observed {
  readonly plan: KernelCall;
  readonly shader: Compiling;
  readonly label: string;
  readonly operator: string;
  readonly kernel: string;
  readonly device = "webgpu";
  multiplyAdds = 0;
  bytes = 0;
  workgroups = 0;
  private readonly areUniform: ShaderCall["areUniform"];
  /** The latest comes first. */
  private readonly groups: { readonly buffers: readonly GPUBuffer[]; readonly group: GPUBindGroup }[] = [];

  constructor(plan: KernelCall, shader: Compiling, { areUniform }: ShaderCall) {
    this.plan = plan;
    this.shader = shader;
    this.label = plan.label;
    this.operator = plan.operator ?? plan.label;
    this.kernel = plan.kernel;
    this.areUniform = areUniform;
  }

  get group(): GPUBindGroup {
    return this.groups[0].group;
  }

  /** Gives it these regions as its bindings. */
  bind(device: GPUDevice, regions: readonly Region[]): void {
    const { groups } = this;
    const at = groups.findIndex(({ buffers }) => buffers.every((buffer, i) => buffer === regions[i].gpu));
    if (at >= 0) {
      groups.unshift(...groups.splice(at, 1));
      return;
    }
    const entries = regions.map(({ gpu: buffer, offset, size }, binding) => ({
      binding,
      resource: { buffer, offset, size: this.areUniform[binding] ? Math.min(size, UNIFORM_BYTES) : size },
    }));
    const group = device.createBindGroup({ layout: this.shader.layout as GPUBindGroupLayout, entries });
    groups.unshift({ buffers: regions.map(({ gpu }) => gpu), group });
    groups.length = Math.min(groups.length, MOST_GROUPS);
  }
}
