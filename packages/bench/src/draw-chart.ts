import { readFileSync, writeFileSync } from "node:fs";
import { headlineChart } from "./chart/headline.ts";

const docs = new URL("../../../docs/", import.meta.url);
writeFileSync(new URL("speed.svg", docs), headlineChart(readFileSync(new URL("performance.md", docs), "utf8")));
