import { example } from "./example/index.ts";
import { onFiles } from "./page/files.ts";
import { changeDevice, openFiles, removeLabels, runAgain, switchCamera } from "./page/session.ts";
import { onDevice } from "./views/device.ts";
import { byId } from "./views/dom.ts";
import { onSettings } from "./views/settings.ts";

onFiles(openFiles);
onSettings(runAgain);
onDevice(changeDevice);
byId("camera").addEventListener("click", switchCamera);
byId("remove-labels").addEventListener("click", removeLabels);
openFiles(example);
