// Each runner takes cases, `{ kernel, arrays }`, and gives for each what its arrays hold after the kernel has run.
// A case whose kernel computes its number of tasks says how many `tasks` to launch.
import { readFileSync } from "node:fs";
import { CModuleBuilder, compileKernel, printOpenCl, printWgsl } from "@kernlet/kerngen";
import { shareShaders } from "@kernlet/kerngen/gpu";
import { findCommand, needCommand, needCompiler, skipIfMissing, toRun, withFiles } from "./tools.ts";

export const STRICT_C = ["-std=c11", "-O2", "-Wall", "-Werror"];

const bytesOf = (arrays) => Buffer.concat(arrays.map((array) => new Uint8Array(array.buffer)));

/** Cuts bytes into arrays like those of the cases. */
function splitLike(cases, bytes) {
  let end = 0;
  return cases.map(({ arrays }) =>
    arrays.map((array) => {
      end += array.byteLength;
      return new array.constructor(new Uint8Array(bytes.subarray(end - array.byteLength, end)).buffer);
    }),
  );
}

export function runWasm(cases, target) {
  return cases.map(({ kernel, arrays }) => {
    const copies = arrays.map((array) => array.slice());
    compileKernel(kernel, target)(...copies);
    return copies;
  });
}

/** Every buffer is an allocation of its exact size, so that AddressSanitizer sees any access beyond it. */
function cProgram(cases) {
  const module = new CModuleBuilder({ static: true });
  const calls = cases.map(({ kernel, arrays, tasks = kernel.tasks }) => {
    const name = module.add(kernel);
    const args = [...arrays.map((_, i) => `p[${i}]`), ...(kernel.scratchBytes ? ["scratch"] : [])].join(", ");
    return `{
      static const size_t sizes[] = {${arrays.map((array) => array.byteLength)}};
      void *p[${arrays.length}], *scratch = malloc(${kernel.scratchBytes});
      read_all(data, p, sizes, ${arrays.length});
      for (int begin = 0; begin < ${tasks}; begin += 2) {
        ${name}(${args}, begin, begin + 2 < ${tasks} ? begin + 2 : ${tasks});
      }
      write_all(p, sizes, ${arrays.length});
      free(scratch);
    }`;
  });
  const source = `${module.finish()}
    #include <stdio.h>
    #include <stdlib.h>
    __attribute__((noinline)) static void read_all(FILE *data, void **p, const size_t *sizes, int count) {
      for (int i = 0; i < count; i++) if (fread(p[i] = malloc(sizes[i]), 1, sizes[i], data) != sizes[i]) abort();
    }
    __attribute__((noinline)) static void write_all(void **p, const size_t *sizes, int count) {
      for (int i = 0; i < count; i++) fwrite(p[i], 1, sizes[i], stdout), free(p[i]);
    }
    int main(void) {
      FILE *data = fopen("data", "rb");
      ${calls.join("\n")}
      return fclose(data);
    }\n`;
  return { "main.c": source, data: bytesOf(cases.flatMap(({ arrays }) => arrays)) };
}

export async function runC(context, cases, [compiler, ...flags] = ["cc"]) {
  needCompiler(context, compiler);
  return withFiles(cProgram(cases), async (run) => {
    const { stderr } = await run(compiler, [...STRICT_C, ...flags, "main.c", "-lm"]);
    if (stderr) throw new Error(`${compiler} is not silent: ${stderr}`);
    const [command, ...args] = toRun(compiler, "./a.out");
    return splitLike(cases, (await run(command, args)).stdout);
  });
}

export async function runOpenCl(context, cases) {
  needCommand(context, "cc");
  const files = { "host.c": readFileSync(new URL("opencl-host.c", import.meta.url)) };
  for (const [i, { kernel, arrays }] of cases.entries()) {
    Object.assign(files, { [`${i}.cl`]: printOpenCl(kernel), [`${i}.data`]: bytesOf(arrays) });
  }
  return withFiles(files, async (run) => {
    const fails = (command, args) =>
      run(command, args).then(
        () => false,
        () => true,
      );
    const lacksHeaders = await fails("cc", ["-xc", "-E", "-include", "CL/cl.h", "/dev/null"]);
    skipIfMissing(context, lacksHeaders && "the OpenCL headers are not installed (Debian: ocl-icd-opencl-dev)");
    await run("cc", ["host.c", "-lOpenCL"]);
    skipIfMissing(context, (await fails("./a.out")) && "there is no OpenCL device (Debian: pocl-opencl-icd)");
    const results = cases.map(async ({ kernel, arrays, tasks = kernel.tasks }, i) => {
      const sizes = arrays.map((array) => array.byteLength);
      const name = /__kernel void (\w+)/.exec(files[`${i}.cl`])[1];
      return (
        await run("./a.out", [`${i}.cl`, name, tasks, kernel.workgroupSize ?? 0, `${i}.data`, ...sizes].map(String))
      ).stdout;
    });
    return splitLike(cases, Buffer.concat(await Promise.all(results)));
  });
}

/** Runs in the page. Buffers travel as base64. */
async function dispatchInPage(jobs) {
  const adapter = await navigator.gpu?.requestAdapter();
  if (!adapter) return undefined;
  const device = await adapter.requestDevice({
    requiredFeatures: ["subgroups", "shader-f16"].filter((feature) => adapter.features.has(feature)),
  });
  const { STORAGE, UNIFORM, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  const results = [];
  for (const { code, groups, contents, padding } of jobs) {
    device.pushErrorScope("validation");
    const module = device.createShaderModule({ code });
    const pipeline = device.createComputePipeline({ layout: "auto", compute: { module } });
    const buffers = contents.map(({ content, isUniform }) => {
      const bytes = Uint8Array.fromBase64(content);
      const size = Math.ceil(bytes.length / (isUniform ? 16 : padding)) * (isUniform ? 16 : padding);
      const buffer = device.createBuffer({ size, usage: STORAGE | UNIFORM | COPY_SRC, mappedAtCreation: true });
      new Uint8Array(buffer.getMappedRange()).set(bytes);
      buffer.unmap();
      return { buffer, length: bytes.length, copy: device.createBuffer({ size, usage: MAP_READ | COPY_DST }) };
    });
    const entries = buffers.map(({ buffer }, binding) => ({ binding, resource: { buffer } }));
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    pass.dispatchWorkgroups(2, Math.floor(groups / 2) + 1);
    pass.end();
    for (const { buffer, copy } of buffers) encoder.copyBufferToBuffer(buffer, 0, copy, 0, buffer.size);
    device.queue.submit([encoder.finish()]);
    const error = await device.popErrorScope();
    if (error) throw new Error(error.message);
    for (const { copy, length } of buffers) {
      await copy.mapAsync(GPUMapMode.READ);
      results.push(new Uint8Array(copy.getMappedRange(), 0, length).toBase64());
    }
  }
  return results;
}

export function runWgsl(context, cases) {
  return runShaders(
    context,
    cases.map((item) => ({ ...item, code: printWgsl(item.kernel), padding: 4 })),
  );
}

export async function runSharedShaders(context, cases) {
  const { shaders, uses } = shareShaders(cases.map(({ kernel }) => kernel));
  const withLiterals = cases.map((item, i) => {
    const { shader, literals } = uses[i];
    const arrays = literals.length > 0 ? [...item.arrays, literals] : item.arrays;
    return { ...item, arrays, code: shaders[shader], padding: 16 };
  });
  return (await runShaders(context, withLiterals)).map((arrays, i) => arrays.slice(0, cases[i].arrays.length));
}

async function runShaders(context, cases) {
  needCommand(context, "chromium");
  const jobs = cases.map(({ kernel, arrays, code, padding, tasks = kernel.tasks }) => ({
    code,
    padding,
    groups: kernel.workgroupSize ? tasks : Math.ceil(tasks / 64),
    contents: arrays.map((array, i) => ({
      content: bytesOf([array]).toString("base64"),
      isUniform: i === kernel.parameters.length || kernel.parameters[i].isUniform,
    })),
  }));
  const { chromium } = await import("playwright-core");
  const args = ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"];
  const browser = await chromium.launch({ executablePath: findCommand("chromium"), args });
  try {
    // WebGPU needs a secure context, which a file is.
    const page = await browser.newPage();
    await page.goto(new URL("blank.html", import.meta.url).href);
    const results = await page.evaluate(dispatchInPage, jobs);
    skipIfMissing(context, !results && "Chromium offers no WebGPU adapter");
    return splitLike(cases, Buffer.concat(results.map((content) => Buffer.from(content, "base64"))));
  } finally {
    await browser.close();
  }
}
