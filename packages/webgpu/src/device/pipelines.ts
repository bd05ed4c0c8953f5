import { KernletError } from "@kernlet/tensor-types";

/** A shader, and its pipeline once that has been compiled. */
export interface Compiling {
  readonly code: string;
  readonly done: Promise<void>;
  pipeline?: GPUComputePipeline;
  layout?: GPUBindGroupLayout;
  users: number;
}

/** What there is to wait for until some shaders are all compiled. */
export function pendingOf(shaders: readonly Compiling[]): Promise<void>[] {
  return shaders.flatMap(({ pipeline, done }) => (pipeline ? [] : [done]));
}

/** Compiles shaders side by side, and each only once while some run of kernels uses it. */
export class Pipelines {
  private readonly device: GPUDevice;
  private readonly known = new Map<string, Compiling>();

  constructor(device: GPUDevice) {
    this.device = device;
  }

  retain(code: string): Compiling {
    const shader = this.known.get(code) ?? this.compile(code);
    this.known.set(code, shader);
    shader.users++;
    return shader;
  }

  release(shader: Compiling): void {
    if (--shader.users === 0) this.known.delete(shader.code);
  }

  get pending(): Promise<void>[] {
    return pendingOf([...this.known.values()]);
  }

  private compile(code: string): Compiling {
    const module = this.device.createShaderModule({ code });
    const done = this.device.createComputePipelineAsync({ layout: "auto", compute: { module } }).then(
      (pipeline) => {
        Object.assign(shader, { pipeline, layout: pipeline.getBindGroupLayout(0) });
      },
      (cause: Error) => {
        throw new KernletError("DeviceFailed", `the GPU cannot compile a kernel: ${cause.message}`, { cause });
      },
    );
    // A variant may be dropped before anything has waited for it.
    done.catch(() => {});
    const shader: Compiling = { code, done, users: 0 };
    return shader;
  }
}
