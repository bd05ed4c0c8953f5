import { join, parse, resolve } from "node:path";
import { quote } from "@kernlet/tensor-types";
import { type Failure, wrongUsage } from "../failure.ts";
import { PICTURE_NAME } from "./picture.ts";
import { fileStems } from "./save.ts";

/** Where one run writes. */
export interface Destination {
  /** For its outputs as `.npy` files. Absent if only a picture is wanted. */
  readonly folder?: string;
  readonly picture?: string;
}

/** What `--out` means for each run. `subjects` has the file that tells each run from the others. */
export function destinationsOf(
  out: string | undefined,
  subjects: readonly string[],
  inputFiles: readonly string[],
): Destination[] {
  if (out === undefined) return subjects.map(() => ({}));
  const misuse = (problem: string): Failure => wrongUsage(`--out ${problem}`);
  const [isPicture, isSingle] = [PICTURE_NAME.test(out), subjects.length === 1];
  if (isPicture && !isSingle) throw misuse(`must be a folder for ${subjects.length} files, got ${quote(out)}`);
  const destinations = fileStems(subjects.map((file) => parse(file).name)).map((stem) =>
    isPicture
      ? { picture: out }
      : { folder: isSingle ? out : join(out, stem), picture: join(out, `${stem}.result.png`) },
  );
  const inputs = new Set(inputFiles.map((file) => resolve(file)));
  const clash = destinations.find(({ picture }) => inputs.has(resolve(picture)));
  if (clash) throw misuse(`would replace the input ${quote(clash.picture)}`);
  return destinations;
}
