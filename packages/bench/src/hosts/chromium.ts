import type * as Page from "../page.ts";
import type { Job } from "../speed/race.ts";
import { launchChromium } from "./browser.ts";
import type { Host, HostOptions } from "./host.ts";

/** Runs both runtimes in one page of the `chromium` on PATH. */
export async function openChromium(options: HostOptions): Promise<Host> {
  const { name, newPage, close } = await launchChromium(["--disable-gpu"]);
  try {
    const page = await newPage();
    const racer = await page.evaluateHandle(
      async ({ script, options }) => ({ race: await ((await import(script)) as typeof Page).start(options) }),
      { script: "/page.js", options },
    );
    // Playwright carries typed arrays into a page, but not a Node Buffer, which the clone turns into one.
    const race: Host["race"] = (job) => racer.evaluate(({ race }, job) => race(job as Job), structuredClone(job));
    return { name, race, close };
  } catch (error) {
    await close();
    throw error;
  }
}
