import fc from "fast-check";

// A failure must repeat, so property tests draw the same inputs every time. SEED=N explores others.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 1) });
