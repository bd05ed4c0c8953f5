import { countCalls } from "@kernlet/conformance";
import type { JSHandle } from "playwright-core";
import type { GpuJob } from "../gpu/gpu-race.ts";
import type * as Page from "../page.ts";
import { launchChromium } from "./browser.ts";
import type { GpuHost } from "./gpu-host.ts";

/** A headless Chromium uses no GPU by default, and on Linux none through Vulkan. */
const ON_HARDWARE = [
  "--enable-gpu",
  "--ignore-gpu-blocklist",
  ...(process.platform === "linux" ? ["--enable-features=Vulkan"] : []),
];
const IN_SOFTWARE = ["--use-webgpu-adapter=swiftshader"];

type InPage = JSHandle<typeof Page & { countCalls: typeof countCalls }>;

/** Runs both runtimes on WebGPU in the `chromium` on PATH, in a new page for each job. */
export async function openChromiumOnGpu(software: boolean): Promise<GpuHost | undefined> {
  const { name, newPage, close } = await launchChromium([
    "--enable-unsafe-webgpu",
    ...(software ? IN_SOFTWARE : ON_HARDWARE),
  ]);

  async function inNewPage<Result>(use: (exports: InPage) => Promise<Result>): Promise<Result> {
    const page = await newPage();
    try {
      // The counter goes as text, since the rest of its package needs Node.
      return await use(
        await page.evaluateHandle(`import("/page.js").then((own) => ({ ...own, countCalls: ${countCalls} }))`),
      );
    } finally {
      await page.close();
    }
  }

  const race: GpuHost["race"] = (job) =>
    inNewPage((exports) =>
      exports.evaluate(
        ({ raceInPage, countCalls }, job) => raceInPage(job as GpuJob, countCalls),
        structuredClone(job),
      ),
    );
  let host: GpuHost | undefined;
  try {
    const adapter = await inNewPage((exports) => exports.evaluate(({ findAdapter }) => findAdapter()));
    host = adapter && { name, adapter, race, close };
    return host;
  } finally {
    if (!host) await close();
  }
}
