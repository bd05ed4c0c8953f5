import { type Graph, rewriteGraph } from "@kernlet/graph";
import { convolveBeforeResizing } from "./convolve-before-resizing.ts";
import { foldPadding } from "./fold-padding.ts";
import { readItem, readStridedItem } from "./read-item.ts";
import { writeItem } from "./write-item.ts";

/** Applies the rules that make a graph quicker and keep its results. */
export function optimizeGraph(graph: Graph): Graph {
  return rewriteGraph(graph, [foldPadding, convolveBeforeResizing, writeItem, readItem, readStridedItem]);
}
