// The recipes of docs/onnxruntime.md.
import { cp, readdir, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { needCommand } from "../../../kerngen/test/support/tools.ts";
import { unaryOnnx } from "../../../onnx/test/build-model.ts";
import { run } from "../../src/project.ts";
import { typeCheck } from "../examples.ts";
import { htmlFor } from "../hosts/app.ts";
import { filesIn, SOFTWARE_WEBGPU, visit } from "../hosts/visit.ts";
import { kokoro, miniLm } from "./catalog.ts";
import { expectSame, type Summary } from "./compare.ts";
import { models, obtainOrSkip } from "./hub.ts";
import { outputOf, type Projects } from "./projects.ts";
import { addTinyDecoder } from "./tiny-decoder.ts";

/** The programs that need the hub. */
const PROGRAMS = [
  ["embed", miniLm, "fp32"],
  ["speak", kokoro, "fp32"],
] as const;

const SPEECH = '<break time="1s"/>The quick brown fox jumps over the lazy dog.<break time="3s"/>';

export function checkRecipes(projects: Projects): void {
  const inStock = (...path: string[]): string => join(projects.stock, ...path);
  const reportOf = (project: string, name: string, ...flags: string[]): Promise<Summary> => {
    const script = `import { reports } from "./reports.js"; console.log(JSON.stringify(await reports.${name}()));`;
    return outputOf(project, ...flags, "--input-type=module", "--eval", script);
  };
  const references = new Map<string, Promise<Summary>>();
  const referenceOf = (name: string, ...flags: string[]): Promise<Summary> => {
    const key = `${name} ${flags}`;
    if (!references.has(key)) references.set(key, reportOf(projects.stock, name, ...flags));
    return references.get(key);
  };
  const expectAsOnOnnxRuntime = async (name: string, report: Summary): Promise<string> =>
    expectSame(report, (...flags) => referenceOf(name, ...flags));

  beforeAll(() => run(projects.stock, "espeak-ng", "-m", "-w", "speech.wav", SPEECH));

  describe("with the override", () => {
    test("ONNX Runtime is not installed", async () => {
      const files = await readdir(join(projects.swapped, "node_modules"), { recursive: true });
      expect(
        files.filter((file) => /libonnxruntime|onnxruntime_binding|onnxruntime-web\/dist\/ort/.test(file)),
      ).toEqual([]);
    });

    test("every name and subpath gives one API, by import and by require", async () => {
      const names = ["common", "node", "web", "web/all", "web/wasm", "web/webgl", "web/webgpu"];
      const script = `(async () => {
        const names = ${JSON.stringify(names)}.map((name) => "onnxruntime-" + name);
        const all = names.map(require);
        for (const name of names) all.push(await import(name), (await import(name)).default);
        const counts = ["Tensor", "InferenceSession", "env"].map((key) => new Set(all.map((ort) => ort[key] ?? {})).size);
        const { Tensor, matmul } = require("@huggingface/transformers");
        const matrix = new Tensor("float32", [1, 2, 3, 4], [2, 2]);
        console.log(JSON.stringify([counts, (await matmul(matrix, matrix)).tolist().flat()]));
      })()`;
      expect(await outputOf(projects.swapped, "--input-type=commonjs", "--eval", script)).toEqual([
        [1, 1, 1],
        [7, 10, 15, 22],
      ]);
    });

    test("a typed program checks as it does on ONNX Runtime", async () => {
      const code = `
        import * as ort from "onnxruntime-node";
        const options: ort.InferenceSession.SessionOptions = { executionProviders: ["cpu", { name: "cuda", deviceId: 0 }] };
        const session: ort.InferenceSession = await ort.InferenceSession.create(new ArrayBuffer(1), 0, 1, options);
        const ids: ort.TypedTensor<"int64"> = new ort.Tensor("int64", [1n], [1]);
        const feeds: Record<string, ort.Tensor> = { ids, mask: new ort.Tensor([true]) };
        const { y }: ort.InferenceSession.ReturnType = await session.run(feeds, ["y"], { tag: "" });
        const [type, data]: [ort.Tensor.Type, Float32Array] = [y.type, new ort.Tensor(new Float32Array(1)).data];
        const [first] = session.inputMetadata;
        if (first.isTensor) first.shape satisfies readonly (number | string)[];
        ort.env.wasm.numThreads = 1;
        // @ts-expect-error
        ids.data[0] * 2;`;
      for (const project of [projects.stock, projects.swapped]) {
        expect(await typeCheck(project, code, { module: "NodeNext", skipLibCheck: true })).toBe("");
      }
    });

    test.for(PROGRAMS)("%s.js gives ONNX Runtime's answer", async ([name, model, dtype], { skip }) => {
      await obtainOrSkip(model, dtype, skip);
      await expectAsOnOnnxRuntime(name, await reportOf(projects.swapped, name));
    });

    test("with KERNLET_DEVICE=native, a decoder gives ONNX Runtime's tokens", async (context) => {
      needCommand(context, "cc");
      await addTinyDecoder(models);
      const cache = join(projects.swapped, "native-code");
      vi.stubEnv("KERNLET_DEVICE", "native").stubEnv("KERNLET_CACHE", cache);
      context.onTestFinished(() => vi.unstubAllEnvs());
      const [actual, expected] = [await reportOf(projects.swapped, "onCpu"), await referenceOf("onCpu")];
      expect(actual).toEqual(expected);
      // The addon, and the model's own code.
      expect((await readdir(cache)).length).toBeGreaterThan(1);
    });

    test("vad-web hears what it does on ONNX Runtime", async () => {
      const listen = (project: string, ...flags: string[]): Promise<Summary> =>
        outputOf(project, ...flags, "segments.js", inStock("speech.wav"));
      const actual = await listen(projects.swapped);
      expect(actual.words).toHaveLength(1);
      await expectSame(actual, (...flags) => listen(projects.stock, ...flags));
    });
  });

  describe.each([
    ["vite", "build", "--minify=false"],
    ["webpack", "./page.js", "--no-optimization-minimize"],
  ])("with the alias, in Chromium, after %s", (bundler, ...args) => {
    const site = (...path: string[]): string => inStock(`site-${bundler}`, ...path);
    beforeAll(async () => {
      await writeFile(inStock("index.html"), htmlFor("/page.js"));
      if (bundler === "webpack") await cp(inStock("vite.config.js"), inStock("webpack.config.js"));
      await run(projects.stock, "env", "-u", "NODE_ENV", inStock("node_modules/.bin", bundler), ...args);
      await run(projects.stock, "mv", "dist", site());
      if (bundler === "webpack") await writeFile(site("index.html"), htmlFor("/main.js"));
      await symlink(models, site("hub"));
      await symlink(inStock("node_modules/@ricky0123/vad-web/dist"), site("vad"));
      await writeFile(site("negate.onnx"), unaryOnnx("Neg", [1, 3, 1, 2]));
    });

    async function open(name: string, flags: string[] = []) {
      const [files, voices] = [filesIn(site()), filesIn(inStock("node_modules/kokoro-js"))];
      const serve = (request, response) => {
        const [voice] = /\/voices\/.*/.exec(request.url) ?? [];
        return voice ? voices({ url: voice }, response) : files(request, response);
      };
      const { report, requested } = await visit("Chromium", serve, { query: name, flags });
      expect(report.error).toBeUndefined();
      expect(requested.filter((path) => path.endsWith(".wasm"))).toEqual([]);
      return report;
    }

    test.for(bundler === "vite" ? PROGRAMS : PROGRAMS.slice(0, 1))(
      "%s.js gives ONNX Runtime's answer",
      async ([name, model, dtype], { skip }) => {
        await obtainOrSkip(model, dtype, skip);
        await expectAsOnOnnxRuntime(name, await open(name));
      },
    );

    test.runIf(bundler === "vite")(
      "a decoder on WebGPU gives ONNX Runtime's tokens, and its caches stay there",
      async () => {
        await addTinyDecoder(models);
        const expected = await referenceOf("onCpu");
        expect(await open("onWebGpu", SOFTWARE_WEBGPU)).toEqual({
          onPage: { ...expected, location: "gpu-buffer" },
          inWorker: expected,
        });
      },
    );

    test("listen.js hears an utterance from the microphone", async () => {
      const microphone = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"];
      const sound = [
        `--use-file-for-fake-audio-capture=${inStock("speech.wav")}`,
        "--autoplay-policy=no-user-gesture-required",
      ];
      // The file plays in a loop, so this waits for an utterance however slow the machine is.
      expect((await open("listen", [...microphone, ...sound])).seconds).toBeGreaterThan(1);
    });

    test("images become tensors, and env.wasm.proxy starts a worker", async () => {
      const { levels, pixels } = await open("images");
      const planes = [255, 0, 0, 102, 51, 255];
      expect(levels).toEqual([planes, planes, [...planes, 255, 255], planes, planes.map((level) => 0 - level)]);
      expect(pixels).toEqual([255, 0, 51, 255, 0, 102, 255, 255]);
    });
  });
}
