// Runs the program that the query names, with the page's own server in the hub's place.
import { reports } from "./reports.js";

const ownFetch = fetch;
globalThis.fetch = (url, init) =>
  ownFetch(`${url}`.replace(/^https:\/\/huggingface.co(.*)\/resolve\/main/, "/hub$1"), init);

const report = await reports[location.search.slice(1)]().catch((error) => ({ error: error.stack }));
await fetch("/report", { method: "POST", body: JSON.stringify(report) });
