import { KernletError, quote } from "@kernlet/tensor-types";

/** What a path or a URL gives a meaning to: a root, a drive or scheme, a query, an escape, or a way up. */
const NOT_PLAIN = /^\/|[\\:?\p{Cc}]|%[\da-f]{2}|(^|\/)\.[. ]+(\/|$)/iu;

/** The error for external data that is not in the model's folder. */
export function outsideFolder(location: string): KernletError {
  const problem = `the model keeps weights in ${quote(location)}, which is no file within its folder`;
  return new KernletError("InvalidModel", problem);
}

/** The names of the folders and of the file that a location leads through, from the model's folder down. */
export function namesIn(location: string): string[] {
  const names = location.split("/").filter((name) => name !== "" && name !== ".");
  if (names.length === 0 || NOT_PLAIN.test(location)) throw outsideFolder(location);
  return names;
}
