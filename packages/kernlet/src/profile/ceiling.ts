import { compileKernel, defineKernel, hostWasmTarget } from "@kernlet/kerngen";

const ITERATIONS = 200_000;
const MILLISECONDS = 250;
/** A page's clock may tick only once a millisecond, so calls are timed in batches of this long. */
const BATCH_MILLISECONDS = 10;
/** For the two operands, and for the engine's own use. */
const SPARE_REGISTERS = 4;

/**
 * The most float32 multiply-adds that one core does in a second under this engine. The kernel keeps as many
 * independent chains going as there are registers for, and does not touch memory in its loop.
 */
export function measureCeiling(): number {
  const { lanes, registers } = hostWasmTarget();
  const chains = registers - SPARE_REGISTERS;
  const kernel = defineKernel("ceiling", (k) => {
    const data = k.output("data", "f32");
    // Operands come from memory, so that no compiler can fold them.
    const [factor, addend] = [data.load(chains * lanes, lanes), data.load((chains + 1) * lanes, lanes)];
    const sums = Array.from({ length: chains }, (_, i) => k.variable(data.load(i * lanes, lanes)));
    k.loop(ITERATIONS, () => {
      for (const sum of sums) sum.set(sum.get().mulAdd(factor, addend));
    });
    for (const [i, sum] of sums.entries()) data.store(i * lanes, sum.get());
  });
  // x / 2 + 1 / 2 settles at 1, far from the subnormal numbers that slow a core down.
  const data = new Float32Array((chains + 2) * lanes).fill(0.5);
  const run = compileKernel(kernel);
  let mostCallsPerSecond = 0;
  for (let batch = 0; batch < MILLISECONDS / BATCH_MILLISECONDS; batch++) {
    const start = performance.now();
    let [calls, elapsed] = [0, 0];
    for (; elapsed < BATCH_MILLISECONDS; calls++) {
      run(data);
      elapsed = performance.now() - start;
    }
    mostCallsPerSecond = Math.max(mostCallsPerSecond, (1000 * calls) / elapsed);
  }
  return mostCallsPerSecond * ITERATIONS * chains * lanes;
}
