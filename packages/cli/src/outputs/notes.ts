import type { Note } from "kernlet";

const REMEDIES = {
  threshold: "--threshold sets the least score",
  labels: "--labels gives others",
  family: "--family names another",
  normalization: "--range sets other values",
  none: "--raw shows the model's own values",
};

/** A note of the library's, with the flag that changes what it tells of. */
export function withFlag({ code, message, option }: Note): Note {
  const remedy = code === "Unrecognized" ? "--family says how to read the model" : REMEDIES[option ?? "none"];
  return { code, message: `${message}; ${remedy}` };
}
