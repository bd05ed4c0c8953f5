/** The GPU that a host's runtimes get. */
export interface Adapter {
  readonly name: string;
  /** Such an adapter shows what a run computes and how many calls it makes. Its times mean nothing. */
  readonly isSoftware: boolean;
}

/** Describes the adapter that all three runtimes ask for, if there is one. It also gets the driver loaded. */
export async function findAdapter(): Promise<Adapter | undefined> {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) return undefined;
  // Otherwise the runtime that starts first would pay for the process's first device.
  (await adapter.requestDevice()).destroy();
  const { vendor, architecture, device, description, isFallbackAdapter } = adapter.info;
  return {
    name: [vendor, device || architecture || description].filter(Boolean).join(" "),
    isSoftware: isFallbackAdapter || ["swiftshader", "software", "warp"].includes(architecture),
  };
}
