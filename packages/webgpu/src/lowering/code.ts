import type { CodeBuilder } from "@kernlet/compiler/core";
import type { Kernel } from "@kernlet/kerngen";
import { type ShaderUse, shareShaders } from "@kernlet/kerngen/gpu";
import type { DeviceCode } from "@kernlet/runtime";
import { HALT } from "./dispatch.ts";

/** How to call a kernel. Its bindings are its call's parameters, and then any halt word, sizes and literals. */
export interface ShaderCall extends ShaderUse {
  /** For each of its call's parameters, whether it is a uniform buffer. */
  readonly areUniform: readonly boolean[];
  readonly hasHalt: boolean;
}

/** The kernels of one run, as WGSL. */
export interface GpuCode extends DeviceCode {
  readonly shaders: readonly string[];
  readonly kernels: ReadonlyMap<string, ShaderCall>;
}

/** Gathers kernels, and prints those that differ only in their numbers as one shader. */
export function newCode(): CodeBuilder {
  const added: Kernel[] = [];
  const nameOf = (index: number): string => `${added[index].name}_${index}`;
  return {
    add: (kernel) => nameOf(added.push(kernel) - 1),
    finish(): GpuCode {
      const { shaders, uses } = shareShaders(added);
      const kernels = added.map(({ parameters }, i): [string, ShaderCall] => {
        const areUniform = parameters.map(({ isUniform }) => isUniform === true);
        return [nameOf(i), { ...uses[i], areUniform, hasHalt: parameters.some(({ name }) => name === HALT) }];
      });
      return { device: "webgpu", shaders, kernels: new Map(kernels) };
    },
  };
}
