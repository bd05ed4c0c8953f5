import modelUrl from "@mediapipe/selfie_segmentation/selfie_segmentation.tflite?url";
import type { Choice, Choices } from "../page/files.ts";
import photoUrl from "./astronaut.png";

function served(name: string, url: string): Choice {
  return {
    name,
    async read() {
      const response = await fetch(url);
      if (!response.ok) throw new Error(`the server answered ${response.status}`);
      return response.blob();
    },
  };
}

/** What the page opens with. */
export const example: Choices = {
  model: served("selfie_segmentation.tflite", modelUrl),
  photo: served("astronaut.png", photoUrl),
};
