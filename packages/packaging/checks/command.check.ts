import { inject, test } from "vitest";
import { projectWith } from "../src/project.ts";
import { expectWorkingCommand } from "./command.ts";

test("the tarballs give a kernlet command that runs a model", async () => {
  await expectWorkingCommand(await projectWith(inject("scratch"), "@kernlet/cli"));
});
