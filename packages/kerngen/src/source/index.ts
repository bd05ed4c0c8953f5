export { FunctionGuard } from "./function-guard.ts";
export { type BlockWriter, SourceBuilder, type SourceBuilderOptions } from "./source-builder.ts";
export { StatementBatch, type StatementBatchOptions } from "./statement-batch.ts";
