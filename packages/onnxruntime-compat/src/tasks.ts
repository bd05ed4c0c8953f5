/** The longest that runs may follow each other in one task. */
const TURN_MILLISECONDS = 10;

let turnStart = 0;

/** Lets the host run its other tasks, finalizers among them. A timer would wait, for a second in a hidden tab. */
export async function nextTask(): Promise<void> {
  await new Promise<void>((resolve) => {
    if (typeof MessageChannel !== "function") return void setTimeout(resolve);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(undefined);
  });
  turnStart = performance.now();
}

/** Each run of onnxruntime-node is a task, and a server that streams tokens from a loop of runs counts on that. */
export function endLongTurn(): Promise<void> | undefined {
  return performance.now() - turnStart > TURN_MILLISECONDS ? nextTask() : undefined;
}
