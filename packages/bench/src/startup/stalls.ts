/** Starts to watch the event loop. The function that it returns stops that, and gives the longest wait for a turn. */
export function watchStalls(): () => number {
  let [last, longestMs] = [performance.now(), 0];
  const turn = (): void => {
    const now = performance.now();
    [last, longestMs] = [now, Math.max(longestMs, now - last)];
  };
  const timer = setInterval(turn, 1);
  return () => {
    clearInterval(timer);
    // The stall that is under way has had no turn to end it.
    turn();
    return longestMs;
  };
}
