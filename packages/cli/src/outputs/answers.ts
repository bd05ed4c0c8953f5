import { type Answer, type Box, type Keypoint, labelOf } from "kernlet";
import { table } from "../terminal/text.ts";

/** Of a longer list of keypoints, only the first {@link FIRST_POINTS} are shown. */
const [MOST_POINTS, FIRST_POINTS] = [7, 3];

function formatBox(box: Box): string {
  const [x, y, width, height] = [box.x, box.y, box.width, box.height].map(Math.round);
  return `${width}x${height} at ${x},${y}`;
}

function formatPoints(keypoints: readonly Keypoint[] = []): string[] {
  if (keypoints.length === 0) return [];
  const shown = keypoints.length > MOST_POINTS ? keypoints.slice(0, FIRST_POINTS) : keypoints;
  const places = shown.map(({ name, x, y }) => `${name ? `${name} ` : ""}${Math.round(x)},${Math.round(y)}`);
  const rest = shown === keypoints ? [] : ["... (--json has all)"];
  return [`  ${keypoints.length} keypoints: ${[...places, ...rest].join("; ")}`];
}

function formatBoxes(
  found: readonly { score: number; label: string; box: Box; keypoints?: readonly Keypoint[] }[],
): string[] {
  const rows = found.map(({ score, label, box }) => [score.toFixed(3), label, formatBox(box)]);
  return table(rows, 1).flatMap((line, i) => [line, ...formatPoints(found[i].keypoints)]);
}

function linesOf(answer: Answer): string[] {
  switch (answer.kind) {
    case "classes":
      return table(
        answer.classes.map((found) => [found.score.toFixed(3), labelOf(found)]),
        1,
      );
    case "detections":
      return formatBoxes(answer.detections.map((found) => ({ ...found, label: labelOf(found) })));
    case "keypoints":
      return formatBoxes(answer.subjects);
    case "segments":
      return table(
        answer.segments.map((found) => [
          found.share < 0.001 ? "<0.1%" : `${(100 * found.share).toFixed(1)}%`,
          labelOf(found),
        ]),
        1,
      );
    case "image":
      return [`a picture of ${answer.image.width}x${answer.image.height}, which --out writes`];
  }
}

/** An answer in a few lines. */
export function formatAnswer(answer: Answer): string[] {
  const lines = linesOf(answer);
  return lines.length > 0 ? lines : ["nothing found"];
}

/** An answer for JSON: without masks, and with only the size of a picture. */
export function withoutArrays(answer: Answer): object {
  const bare = <Found extends { mask?: unknown }>({ mask: _, ...found }: Found): object => found;
  switch (answer.kind) {
    case "classes":
      return answer;
    case "detections":
      return { ...answer, detections: answer.detections.map(bare) };
    case "keypoints":
      return { ...answer, subjects: answer.subjects.map(bare) };
    case "segments":
      return bare(answer);
    case "image":
      return { ...answer, image: { width: answer.image.width, height: answer.image.height } };
  }
}
