import { oneCopy } from "./one-copy.ts";
import { Session } from "./session/session.ts";
import { HostTensor } from "./tensor/tensor.ts";

/** They come from one copy together, since a session makes tensors of the class beside it. */
export const classes = /* @__PURE__ */ oneCopy("classes", { Session, HostTensor });
