import type { Answer, ScoredClass } from "kernlet";
import { table } from "../terminal/text.ts";

const LONGEST_LABEL = 100;

/** A class's label, or else its number. */
export function labelOf({ index, label }: Pick<ScoredClass, "index" | "label">): string {
  return label?.slice(0, LONGEST_LABEL) || `class ${index}`;
}

function rowsOf(answer: Answer): string[][] {
  switch (answer.kind) {
    case "classes":
      return answer.classes.map((found) => [found.score.toFixed(3), labelOf(found)]);
    case "detections":
      return answer.detections.map(({ box, ...found }) => {
        const [x, y, width, height] = [box.x, box.y, box.width, box.height].map(Math.round);
        return [found.score.toFixed(3), labelOf(found), `${width}x${height} at ${x},${y}`];
      });
    case "segments":
      return answer.segments.map((found) => [
        found.share < 0.001 ? "<0.1%" : `${(100 * found.share).toFixed(1)}%`,
        labelOf(found),
      ]);
  }
}

/** An answer as a table. */
export function formatAnswer(answer: Answer): string[] {
  const rows = rowsOf(answer);
  return rows.length > 0 ? table(rows, 1) : ["nothing found; --threshold sets the least score"];
}
