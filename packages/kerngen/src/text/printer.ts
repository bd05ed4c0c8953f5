import { type Address, addressOf } from "../ir/addresses.ts";
import { isFloat } from "../ir/elements.ts";
import type {
  Access,
  Block,
  Kernel,
  Loop,
  Memory,
  Reduction,
  Slot,
  Statement,
  Store,
  SubgroupFact,
  While,
} from "../ir/nodes.ts";
import { analyzeUsage, type Usage } from "../ir/usage.ts";
import { Value } from "../ir/value.ts";
import { SourceBuilder } from "../source/index.ts";
import { Bounds } from "./bounds.ts";
import type { Cooperation, Dialect, Frame, Place } from "./dialect.ts";
import { arithmetic, convert, dot, plainArithmetic, shuffle } from "./operations.ts";
import { group, identifierPart, infix, nameMemories, offsetBy, scalar, type Type } from "./syntax.ts";

/** How large the part of an index that is printed with plain operators may be. */
const PLAIN_INDEX = 0x4000_0000;

/** An index taken apart, counted in elements. */
function indexParts({ memory, index, count }: Access): Address {
  return addressOf({ memory, element: "u8", index, count });
}

/** Prints one kernel as a function, in any dialect. */
class KernelPrinter {
  readonly source = new SourceBuilder({ indentWidth: 2, maxDepth: Infinity });
  private readonly dialect: Dialect;
  private readonly usage: Usage;
  private readonly buffers: ReadonlyMap<Memory, string>;
  private readonly frame: Frame;
  private readonly bounds = new Bounds();
  /** The identifier of each named value and each variable, by id. */
  private readonly names: string[] = [];
  private readonly readSlots = new Set<Slot>();
  private readonly accessed = new Set<Memory>();
  private readonly workgroupSize: number | undefined;
  private nameCount = 0;

  constructor(dialect: Dialect, kernel: Kernel, name: string) {
    this.dialect = dialect;
    this.workgroupSize = kernel.workgroupSize;
    // A dialect may print an index once for each lane, so its terms always have names.
    const termsOf = (access: Access): Value[] => {
      const { terms } = indexParts(access);
      return terms.concat(terms);
    };
    this.usage = analyzeUsage(kernel, termsOf, dialect.prefetch !== undefined);
    this.buffers = nameMemories([...kernel.parameters, ...kernel.scratch, ...kernel.shared]);
    this.frame = dialect.frame(name, kernel, this.buffers);
    const { source, frame } = this;
    if (frame.globals) source.line(frame.globals.join("\n"));
    source.function(frame.declaration, () => {
      for (const line of frame.prologue) source.line(line);
      this.block(kernel.body);
      for (const [memory, buffer] of this.buffers) {
        if (!this.accessed.has(memory)) source.line(dialect.discard(buffer));
      }
    });
  }

  private get cooperation(): Cooperation {
    return this.dialect.cooperation?.() as Cooperation;
  }

  /** Inside `&&` or `?:`, only some of a subgroup might reach a reduction. */
  private isInlined(value: Value): boolean {
    return this.usage.isInlined(value) && value.op !== "across";
  }

  private newName(head: string): string {
    return head + this.nameCount++;
  }

  private define(type: Type, expression: string): string {
    const name = this.newName("v");
    this.source.line(`${this.dialect.declare(type, name, expression)};`);
    return name;
  }

  private block({ statements }: Block, atEnd?: () => void): void {
    for (const statement of statements) this.statement(statement);
    atEnd?.();
    for (const item of statements) {
      if (item.op === "declare" && !this.readSlots.has(item.slot)) {
        this.source.line(this.dialect.discard(this.names[item.slot.id]));
      }
    }
  }

  private statement(item: Statement): void {
    const { source, dialect, names, usage } = this;
    if (item instanceof Value) {
      this.bounds.record(item);
      if (item.op === "prefetch" && dialect.prefetch) source.line(dialect.prefetch(this.place(item.detail as Access)));
      if (usage.isUsed(item) && !this.isInlined(item)) names[item.id] = this.define(item, this.compute(item));
      return;
    }
    switch (item.op) {
      case "store":
        this.store(item);
        return;
      case "declare":
        names[item.slot.id] = this.newName("s");
        source.line(`${dialect.declare(item.slot, names[item.slot.id], this.expression(item.value), true)};`);
        return;
      case "assign": {
        const [name, value] = [names[item.slot.id], this.expression(item.value)];
        source.line(name === value ? dialect.discard(name) : `${name} = ${value};`);
        return;
      }
      case "if": {
        const { condition, body, otherwise } = item;
        source.branch(`if (${this.expression(condition)})`, () => this.block(body));
        if (otherwise) source.branch("else", () => this.block(otherwise));
        return;
      }
      case "barrier":
        source.line(this.cooperation.barrier);
        return;
      case "while":
        this.while(item);
        return;
      default:
        this.loop(item);
    }
  }

  private store({ access, values, saturate }: Store): void {
    const [type] = values;
    const statements = this.dialect.store({
      place: this.place(access),
      type,
      values: values.map((value) => this.expression(value)),
      saturate,
      pin: (expression) => (/^v\d+$/.test(expression) ? expression : this.define(type, expression)),
    });
    this.source.line(statements.join("\n"));
  }

  private while({ head, condition, body }: While): void {
    const { source } = this;
    source.branch("for (;;)", () =>
      this.block(head, () => {
        source.branch(`if (!${group(this.expression(condition))})`, () => source.line("break;"));
        this.block(body);
      }),
    );
  }

  private loop(loop: Loop): void {
    // Not "i": WGSL has a type called i32.
    const index = loop.op === "parallel" ? "task" : this.newName("j");
    this.names[loop.index.id] = index;
    if (loop.member) this.names[loop.member.id] = "member";
    this.bounds.enterLoop(loop, this.workgroupSize);
    let header = this.frame.taskLoop;
    if (loop.op === "loop") {
      const start = this.dialect.declare(loop.index, index, this.expression(loop.from), true);
      const advance = loop.step === 1 ? "++" : ` += ${loop.step}`;
      header = `for (${start}; ${infix(index, "<", this.expression(loop.to))}; ${index}${advance})`;
    }
    const body = (): void => {
      if (loop.op === "parallel" && loop.to.literal === undefined) {
        this.source.branch(`if (${infix(index, ">=", this.expression(loop.to))})`, () => this.source.line("return;"));
      }
      this.block(loop.body);
    };
    if (header) this.source.branch(header, body);
    else body();
  }

  /** Terms known to be small are added plainly, and the rest with wrapping. */
  private place(access: Access): Place {
    const { dialect } = this;
    const parts = indexParts(access);
    const unit = dialect.unitOf?.(access) ?? 1;
    const divisor = [parts.offset, ...parts.factors].every((part) => part % unit === 0) ? unit : 1;
    const [factors, offset] = [parts.factors.map((factor) => factor / divisor), parts.offset / divisor];
    const i32 = scalar("i32");
    const isNear = Math.abs(offset) < PLAIN_INDEX;
    const wrapping = isNear ? [] : [dialect.literal("i32", offset)];
    const plain: string[] = [];
    let reach = isNear ? Math.abs(offset) : 0;
    parts.terms.forEach((term, i) => {
      const [name, factor] = [this.expression(term), dialect.literal("i32", factors[i] | 0)];
      const own = this.bounds.magnitude(term) * Math.abs(factors[i]);
      if (reach + own < PLAIN_INDEX) {
        reach += own;
        plain.push(factors[i] === 1 ? name : infix(name, "*", factor));
      } else wrapping.push(factors[i] === 1 ? name : arithmetic(dialect, "mul", i32, [name, factor]));
    });
    if (wrapping.length > 0) {
      const sum = wrapping.reduce((total, term) => arithmetic(dialect, "add", i32, [total, term]));
      plain.unshift(dialect.widenIndex?.(sum) ?? sum);
    }
    this.accessed.add(access.memory);
    const sum = offsetBy(plain.join(" + ") || "0", isNear ? offset : 0);
    const index = divisor === unit ? sum : `(${infix(sum, ">>", `${Math.log2(unit)}`)})`;
    const { memory, element, count } = access;
    return { memory, element, count, buffer: this.buffers.get(memory) as string, index, unit };
  }

  private expression(value: Value): string {
    if (value.literal !== undefined) return this.dialect.constant(value, value.literal);
    return this.isInlined(value) ? this.compute(value) : this.names[value.id];
  }

  private compute(value: Value): string {
    const { dialect } = this;
    const { op, detail } = value;
    dialect.type(value);
    if (op === "load") return dialect.load(value, this.place(detail as Access));
    if (op === "subgroup") return this.cooperation.subgroup(detail as SubgroupFact);
    if (op === "read") {
      this.readSlots.add(detail as Slot);
      return this.names[(detail as Slot).id];
    }
    const [first] = value.args;
    const args = value.args.map((arg) => this.expression(arg));
    if (dialect.atRunTime && value.args.every((arg) => arg.op === "constant")) {
      args[0] = dialect.atRunTime(first, args[0]);
    }
    switch (op) {
      case "splat":
        return dialect.splat(value, args[0]);
      case "vector":
        return dialect.vector(value, args);
      case "lane":
        return dialect.lane(first, args[0], detail as number);
      case "shuffle":
        return shuffle(dialect, value, args, detail as number[]);
      case "select":
        return dialect.select(value, args[0], args[1], args[2]);
      case "convert":
        return convert(dialect, first, value, args[0]);
      case "bitcast":
        return dialect.bitcast(first, value, args[0]);
      case "across":
        return this.cooperation.across(detail as Reduction, value, args[0]);
      case "dot":
        return dot(dialect, first, args);
      case "eq":
      case "ne":
      case "lt":
      case "le":
        return dialect.compare(op, first, args[0], args[1]);
      case "constant":
      case "index":
      case "prefetch":
        return this.expression(value);
      default:
        return (this.isPlain(value) && plainArithmetic(op, args)) || arithmetic(dialect, op, value, args);
    }
  }

  /** Whether integer arithmetic can neither wrap nor trap. */
  private isPlain(value: Value): boolean {
    if (value.op !== "div" && value.op !== "rem") return this.bounds.isExact(value);
    return !isFloat(value.element) && Number(value.args[1].literal) > 0;
  }
}

/** A kernel as a function called `name`. What it needs goes to the dialect's definitions. */
export function printFunction(dialect: Dialect, kernel: Kernel, name: string): string {
  return new KernelPrinter(dialect, kernel, name).source.text;
}

/** A kernel as a function called `run_NAME`, after its definitions. */
export function printAlone(dialect: Dialect, kernel: Kernel): string {
  const code = printFunction(dialect, kernel, `run_${identifierPart(kernel.name)}`);
  return dialect.definitions.text + code;
}
