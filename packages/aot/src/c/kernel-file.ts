import { CModuleBuilder, type Kernel } from "@kernlet/kerngen";

/** Gathers a model's kernels as C, and notes what their callers must know. */
export class KernelFile {
  /** The kernels that take scratch memory. */
  readonly usesScratch: Set<string> = new Set();
  private readonly code: CModuleBuilder;

  constructor(prefix: string) {
    this.code = new CModuleBuilder({ prefix: `${prefix}_kernel`, static: true });
  }

  /** Returns the name of the kernel's function. */
  add(kernel: Kernel): string {
    const name = this.code.add(kernel);
    if (kernel.scratchBytes > 0) this.usesScratch.add(name);
    return name;
  }

  finish(): string {
    return this.code.finish();
  }
}
