import type { Content, Held, KernelRun } from "@kernlet/runtime";
import { type Device, download, isHeld, type LinkedRun } from "@kernlet/runtime/devices";

/** Links a run of kernels on the CPU, between a GPU's own. Its tensors come and go as plain ones. */
export function linkOnCpu(plan: KernelRun, cpu: Device, gpu: Device & Required<Pick<Device, "fetch">>): LinkedRun {
  const linked = cpu.link(plan);
  const [inputs, outputs] = [plan.inputs, plan.outputs].map((list) => list.map(({ register }) => register));
  return {
    callCount: linked.callCount,
    *submit(registers, sizes, run) {
      yield* gpu.fetch(inputs.map((register) => registers[register]));
      const own: Content[] = [];
      for (const register of inputs) {
        const content = registers[register];
        own[register] = isHeld(content) ? download(gpu, content) : content;
      }
      linked.submit(own, sizes, run);
      for (const register of outputs) registers[register] = download(cpu, own[register] as Held);
    },
    release: () => linked.release(),
  };
}
