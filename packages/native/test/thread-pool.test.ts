import { expect, test } from "vitest";
import { needCommand, withFiles } from "../../kerngen/test/support/tools.ts";
import { ADDON_C } from "../src/addon/source.ts";
import { THREADS_C } from "../src/addon/threads.ts";

const INCLUDES = ADDON_C.slice(0, ADDON_C.indexOf("typedef"));

/** Each task reads what another wrote in the call before. With an argument, all threads get the same scratch. */
const HARNESS = `${INCLUDES}${THREADS_C}
enum { TASKS = 61, ROUNDS = 2000 };
static int cells[2][TASKS];
static atomic_int arrivals;

static void step(char *memory, const uint32_t *table, char *scratch, int32_t begin, int32_t end) {
  *scratch = 1;
  for (int i = begin; i < end; i++) cells[*table][i] = cells[!*table][(i + 7) % TASKS] + *scratch;
}

/* It returns only once each thread has a task, and so shows that all wake up. */
static void meet(char *memory, const uint32_t *table, char *scratch, int32_t begin, int32_t end) {
  atomic_fetch_add_explicit(&arrivals, 1, memory_order_relaxed);
  while (atomic_load_explicit(&arrivals, memory_order_relaxed) < 3) sched_yield();
  for (int i = 0; i < 100; i++) *(volatile char *)scratch = 1, sched_yield();
}

int main(int count, char **args) {
  uint32_t memory[16] = {0};
  Pool *pool = start_pool(3);
  for (int round = 0; round < ROUNDS; round++) {
    memory[0] = round % 2;
    if (round % 200 == 0) {
      nanosleep(&(struct timespec){0, 5000000}, NULL);
      atomic_store(&arrivals, 0);
      share(pool, meet, (char *)memory, (Call){.tasks = 3, .chunks = 1, .scratch = 8, .scratch_bytes = count > 1 ? 0 : 8});
    }
    share(pool, step, (char *)memory, (Call){.tasks = TASKS, .chunks = 1 + round % 4, .scratch = 8, .scratch_bytes = 8});
  }
  stop_pool(pool);
  int right = 0;
  for (int i = 0; i < TASKS; i++) right += cells[1][i] == ROUNDS;
  printf("%d", right);
}`;

test.skipIf(process.platform !== "linux")("the threads do each task once, with no race", async (context) => {
  for (const command of ["gcc", "setarch"]) needCommand(context, command);
  await withFiles({ "pool.c": HARNESS }, async (run) => {
    await run("gcc", ["-O1", "-fsanitize=thread", "-pthread", "pool.c", "-o", "pool"]);
    // ThreadSanitizer cannot start under some systems' address randomization, which some containers cannot turn off.
    const fixed = await run("setarch", ["-R", "true"]).then(
      () => ["setarch", "-R"],
      () => [],
    );
    const pool = (...args) => run("env", [...fixed, "./pool", ...args]);
    expect(String((await pool()).stdout)).toBe("61");
    await expect(pool("racy")).rejects.toThrow(/ThreadSanitizer: data race/);
  });
});
