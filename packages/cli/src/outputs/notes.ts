import type { Note } from "kernlet";

function remedyFor({ code, message }: Note): string {
  switch (code) {
    case "Threshold":
      return "--threshold sets the least score";
    case "LabelsDoNotFit":
      return "--labels gives others";
    case "Unrecognized":
      return "--family says how to read the model";
    case "Assumed":
      if (/\bfamily\b/.test(message)) return "--family names another";
      return /\bclasses\b/.test(message) ? "--labels gives others" : "--raw shows the model's own values";
  }
}

/** A note of the library's, with the flag that changes what it tells of. */
export function withFlag(note: Note): Note {
  return { code: note.code, message: `${note.message}; ${remedyFor(note)}` };
}
