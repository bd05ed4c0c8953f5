import { example } from "./example/index.ts";
import { onFiles } from "./page/files.ts";
import { openFiles, runAgain } from "./page/session.ts";
import { onSettings } from "./views/preprocessing.ts";

onFiles(openFiles);
onSettings(runAgain);
openFiles(example);
