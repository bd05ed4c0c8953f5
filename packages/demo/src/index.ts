import { mkdir, writeFile } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { loadModel, recognize } from "kernlet";
import { MODEL } from "./model.ts";
import { draw, readPhoto } from "./photo.ts";

const SAMPLE = fileURLToPath(new URL("../photos/astronaut.png", import.meta.url));
const PICTURE = fileURLToPath(new URL("../../../out/faces.png", import.meta.url));
const WARM_RUNS = 300;

async function timed<T>(action: () => Promise<T>): Promise<[result: T, milliseconds: number]> {
  const start = performance.now();
  return [await action(), performance.now() - start];
}

async function demo(path: string): Promise<void> {
  const photo = await readPhoto(path);
  const [model, load] = await timed(() => loadModel(MODEL));
  const [answer, firstRun] = await timed(() => recognize(model, photo));
  const times: number[] = [];
  while (times.length < WARM_RUNS) times.push((await timed(() => recognize(model, photo)))[1]);
  const warmRun = times.sort((a, b) => a - b)[WARM_RUNS / 2];

  if (answer?.kind !== "detections") throw new Error("the model is no detector");
  const faces = answer.detections;
  await mkdir(dirname(PICTURE), { recursive: true });
  await writeFile(PICTURE, await draw(photo, answer));

  const found = faces.length === 1 ? "1 face" : `${faces.length} faces`;
  console.log(`BlazeFace found ${found} in ${JSON.stringify(basename(path))} (${photo.width} x ${photo.height})`);
  for (const { box, ...face } of faces) {
    const [score, x, y, width, height] = [100 * face.score, box.x, box.y, box.width, box.height].map(Math.round);
    console.log(`  score ${score}%, ${width} x ${height} pixels at (${x}, ${y})`);
  }
  console.log(`\nLoad and generate kernels  ${load.toFixed(1)} ms`);
  console.log(`First answer               ${firstRun.toFixed(1)} ms`);
  console.log(`Later answers              ${warmRun.toFixed(2)} ms (median of ${WARM_RUNS})`);
  console.log(`\nThe picture is in ${PICTURE}`);
}

try {
  // pnpm runs scripts in the repository root; INIT_CWD is where the user typed the path.
  await demo(resolve(process.env.INIT_CWD ?? ".", process.argv[2] ?? SAMPLE));
} catch (error) {
  console.error(`error: ${(error as Error).message}`);
  process.exitCode = 1;
}
