import { once } from "node:events";
import { mkdtemp, readFile, writeFile } from "node:fs/promises";
import { createServer, get } from "node:http";
import { extname, join } from "node:path";
import { json } from "node:stream/consumers";
import { inject, onTestFinished } from "vitest";
import { startForTest } from "./processes.ts";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".mjs": "text/javascript" };

/** Each starts headless with a new profile, and can look up no host name. */
const launchers = {
  Chromium: (profile, url, flags) =>
    startForTest(profile, "chromium", [
      ...["--headless", "--no-sandbox", "--disable-background-networking"],
      ...(flags.includes("--use-angle=swiftshader") ? [] : ["--disable-gpu"]),
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      `--user-data-dir=${profile}`,
      ...flags,
      url,
    ]),
  async Firefox(profile, url) {
    await writeFile(join(profile, "user.js"), 'user_pref("network.dns.disabled", true);\n');
    return startForTest(profile, "firefox-esr", ["--headless", "--no-remote", "--profile", profile, url]);
  },
};

/** The flags that give Chromium WebGPU with no GPU. */
export const SOFTWARE_WEBGPU = ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"];

export const browsers = Object.keys(launchers);

/** A site made of a folder's files. */
export const filesIn = (folder) => async (request, response) => {
  const { pathname } = new URL(request.url, "http://127.0.0.1");
  const path = join(folder, pathname === "/" ? "index.html" : pathname);
  const body = await readFile(path).catch(() => undefined);
  response
    .writeHead(body ? 200 : 404, { "content-type": TYPES[extname(path)] ?? "application/octet-stream" })
    .end(body);
};

/** A site that another server holds. */
export const proxyTo = (origin) => (request, response) =>
  get(origin + request.url, { headers: request.headers }, (answer) =>
    answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
  ).on("error", () => response.destroy());

/** Opens a site, and gives what its page posts, along with the paths that it asked for until then. */
export async function visit(browser, site, { headers = {}, query = "", flags = [] } = {}) {
  const requested = new Set();
  const server = createServer((request, response) => {
    if (request.method === "POST")
      return server.emit(
        "report",
        json(request).finally(() => response.end()),
      );
    if (request.url !== "/favicon.ico") requested.add(request.url.replace(/\?.*/, ""));
    site(request, response.setHeaders(new Headers(headers)));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");

  const profile = await mkdtemp(join(inject("scratch"), "profile-"));
  const { ended } = await launchers[browser](profile, `http://127.0.0.1:${server.address().port}/?${query}`, flags);
  const [report] = await Promise.race([once(server, "report"), ended]);
  return { report: await report, requested: [...requested].sort() };
}
