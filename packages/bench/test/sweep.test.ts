import { afterEach, expect, test, vi } from "vitest";
import { sweep } from "../src/lengths/sweep.ts";

afterEach(() => vi.restoreAllMocks());

test("a sweep counts the runs that compile, and shows their cost in the total", () => {
  const { Module } = WebAssembly;
  let [clock, longest] = [0, 0];
  vi.spyOn(performance, "now").mockImplementation(() => clock);
  const result = sweep(8, (length) => {
    clock += 1000;
    return () => {
      clock++;
      if (length <= longest) return;
      longest = 2 * length;
      clock += 8;
      for (let i = 0; i < 2; i++) new WebAssembly.Module(Uint8Array.of(0, 0x61, 0x73, 0x6d, 1, 0, 0, 0));
    };
  });
  expect(result).toEqual({ compilations: 3, newMedian: 1, newTotal: 4 });
  expect(WebAssembly.Module).toBe(Module);
});
