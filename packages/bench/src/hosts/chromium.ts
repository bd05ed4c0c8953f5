import type { AddressInfo } from "node:net";
import { type Browser, chromium } from "playwright-core";
import which from "which";
import type * as Page from "../page.ts";
import type { Job } from "../speed/race.ts";
import type { Host, HostOptions } from "./host.ts";
import { servePage } from "./page-server.ts";

/** Runs both runtimes in one page of the `chromium` on PATH. */
export async function openChromium(options: HostOptions): Promise<Host> {
  const executablePath = await which("chromium", { nothrow: true });
  if (!executablePath) throw new Error("--host chromium needs a chromium command on PATH");
  const server = await servePage();
  let browser: Browser | undefined;
  const close = async (): Promise<void> => {
    await browser?.close();
    server.close();
  };
  try {
    browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
    const racer = await page.evaluateHandle(
      async ({ script, options }) => ({ race: await ((await import(script)) as typeof Page).start(options) }),
      { script: "/page.js", options },
    );
    // Playwright carries typed arrays into a page, but not a Node Buffer, which the clone turns into one.
    const race: Host["race"] = (job) => racer.evaluate(({ race }, job) => race(job as Job), structuredClone(job));
    return { name: `Chromium ${browser.version()}`, race, close };
  } catch (error) {
    await close();
    throw error;
  }
}
