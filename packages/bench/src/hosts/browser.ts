import type { AddressInfo } from "node:net";
import { type Browser, chromium, type Page } from "playwright-core";
import which from "which";
import { servePage } from "./page-server.ts";

/** A browser, with the server of the benchmark's page. */
export interface BenchBrowser {
  readonly name: string;
  /** Opens that page in a context of its own. */
  newPage(): Promise<Page>;
  close(): Promise<void>;
}

/** Starts the `chromium` on PATH. */
export async function launchChromium(args: string[]): Promise<BenchBrowser> {
  const executablePath = await which("chromium", { nothrow: true });
  if (!executablePath) throw new Error("--host chromium needs a chromium command on PATH");
  const server = await servePage();
  const browser: Browser = await chromium.launch({ executablePath, args }).catch((error: unknown) => {
    server.close();
    throw error;
  });
  return {
    name: `Chromium ${browser.version()}`,
    async newPage() {
      const page = await browser.newPage();
      await page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
      return page;
    },
    async close() {
      await browser.close();
      server.close();
    },
  };
}
