import type { ResidentTensor, Stream } from "@kernlet/runtime";
import { type Tensor, typeOf } from "@kernlet/tensor-types";
import type { Model } from "../model.ts";
import { type Kept, OWN_STREAM, type Reply, type Request, type RunRequest } from "./protocol.ts";

/** A request's result, and the arrays to give away with it. */
interface Answer {
  readonly result?: Reply["result"];
  readonly arrays?: readonly unknown[];
}

/** A model inside its worker, with its streams and resident tensors by id. The other end sends no id that has ended. */
export class ServedModel {
  readonly model: Model;
  private readonly streams = new Map<number, Stream>();
  private readonly residents = new Map<number, ResidentTensor>();
  private lastId = 0;

  constructor(model: Model) {
    this.model = model;
    this.streams.set(OWN_STREAM, model);
  }

  async handle(request: Exclude<Request, { kind: "load" | "supply" }>): Promise<Answer> {
    switch (request.kind) {
      case "run":
        return this.run(request);
      case "read": {
        const result = await this.resident(request.id).read();
        return { result, arrays: [result.data] };
      }
      case "free":
        this.resident(request.id).dispose();
        this.residents.delete(request.id);
        return {};
      case "open":
        this.streams.set(request.stream, this.model.stream());
        return {};
      case "reset":
        this.stream(request.stream).reset();
        return {};
      case "close":
        this.stream(request.stream).dispose();
        this.streams.delete(request.stream);
        return {};
    }
  }

  private async run({ stream, signature: name, inputs, out, keep, parcel }: RunRequest): Promise<Answer> {
    const signature = name === undefined ? this.stream(stream) : this.stream(stream).signatures[name];
    const args = inputs.map((input) => ("id" in input ? this.resident(input.id) : input));
    const named: Record<string, Tensor | ResidentTensor> = await signature.run(args, { out, keep });
    const arrays: unknown[] = [new Uint8Array(parcel)];
    const outputs = signature.outputs.map(({ name }): Tensor | Kept => {
      const output = named[name];
      if ("data" in output) {
        arrays.push(output.data);
        return output;
      }
      this.residents.set(++this.lastId, output);
      return { ...typeOf(output), id: this.lastId };
    });
    return { result: { outputs, parcel }, arrays };
  }

  private stream(id: number): Stream {
    return this.streams.get(id) as Stream;
  }

  private resident(id: number): ResidentTensor {
    return this.residents.get(id) as ResidentTensor;
  }
}
