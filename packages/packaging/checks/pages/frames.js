// Gives a green picture with a red quarter to a classifier of colours, as each kind of image.
import { loadModel, recognize } from "kernlet";

const [WIDTH, HEIGHT] = [100, 60];

async function sources() {
  const canvas = Object.assign(document.createElement("canvas"), { width: WIDTH, height: HEIGHT });
  const context = canvas.getContext("2d");
  const draw = () => {
    context.fillStyle = "#00ff00";
    context.fillRect(0, 0, WIDTH, HEIGHT);
    context.fillStyle = "#ff0000";
    context.fillRect(0, 0, WIDTH / 2, HEIGHT / 2);
  };
  const video = Object.assign(document.createElement("video"), { muted: true, srcObject: canvas.captureStream() });
  const drawing = setInterval(draw, 20);
  await video.play();
  await new Promise((resolve) => video.requestVideoFrameCallback(resolve));
  clearInterval(drawing);
  draw();
  return { canvas, video, bitmap: await createImageBitmap(canvas), frame: new VideoFrame(canvas, { timestamp: 0 }) };
}

/** Counts the calls that bring pixels to the CPU: into a new array, and into a given one. */
function watchReads() {
  const reads = { getImageData: 0, copyTo: 0 };
  for (const [name, { prototype }] of Object.entries({
    getImageData: OffscreenCanvasRenderingContext2D,
    copyTo: VideoFrame,
  })) {
    const original = prototype[name];
    prototype[name] = function (...args) {
      reads[name]++;
      return original.apply(this, args);
    };
  }
  return reads;
}

export async function tryFrames(device) {
  const [model, images, reads] = [await loadModel("colors.tflite", { device }), await sources(), watchReads()];
  const best = async (image, region) => {
    const [{ label, score }] = (await recognize(model, image, { region })).classes;
    return `${label} ${Math.round(4 * score)}/4`;
  };
  const answers = {};
  for (const [name, image] of Object.entries(images)) {
    answers[name] = await Promise.all([
      best(image),
      best(image, { x: 10, y: 5, width: 20, height: 16, rotation: 0.3 }),
    ]);
  }
  const counted = { ...reads };
  images.frame.close();
  return { answers, reads: counted, closed: await best(images.frame).catch(({ code }) => code) };
}
