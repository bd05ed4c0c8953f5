/** What the checks want to know of a run, as JSON. */
export function summarize(model, outputs) {
  return { threads: model.threads, values: Object.values(outputs).flatMap(({ data }) => [...data]) };
}

export function post(report) {
  return fetch("/report", { method: "POST", body: JSON.stringify(report) });
}
