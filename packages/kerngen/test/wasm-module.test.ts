import { defineKernel, portableWasmTarget, WasmModuleBuilder } from "@kernlet/kerngen";
import { expect, test } from "vitest";

const COUNTS_AT = 16;

/** How often each of three tasks has run after one call. */
function countsAfter(build, begin, end) {
  const builder = new WasmModuleBuilder(portableWasmTarget);
  const name = builder.add(
    defineKernel("count", (k) => {
      const counts = k.output("counts", "i32");
      build(k, (task) => counts.store(task, counts.load(task).add(1)));
    }),
  );
  const memory = new WebAssembly.Memory({ initial: 1 });
  new Uint32Array(memory.buffer)[0] = COUNTS_AT;
  new WebAssembly.Instance(new WebAssembly.Module(builder.finish()), { env: { memory } }).exports[name](
    0,
    0,
    begin,
    end,
  );
  return [...new Int32Array(memory.buffer, COUNTS_AT, 3)];
}

test.each([
  [0, 3, [1, 1, 1], 1],
  [1, 2, [0, 1, 0], 0],
  [0, 0, [0, 0, 0], 0],
  [-12_000, 0, [0, 0, 0], 0],
  [-12_000, 2, [1, 1, 0], 1],
])("a call from %i to %i runs those tasks that exist", (begin, end, parallel, serial) => {
  expect(countsAfter((k, count) => k.parallel(3, count), begin, end)).toEqual(parallel);
  expect(countsAfter((_, count) => count(0), begin, end)).toEqual([serial, 0, 0]);
});
