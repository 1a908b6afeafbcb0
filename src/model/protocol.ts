// What passgate and the process that holds a local model say to each other.
import type { ChatReply, ChatRequest } from "./model.js";
import type { ModelSettings } from "./schema.js";

export interface Load {
  library: string;
  purpose: "chat" | "embed";
  /** A name on the hub, or an absolute folder. */
  source: string;
  dtype: NonNullable<ModelSettings["dtype"]>;
}

export type LocalChatRequest = ChatRequest & Pick<ModelSettings, "temperature" | "max_tokens">;

export interface Jobs {
  load: { input: Load; output: undefined };
  chat: { input: LocalChatRequest; output: ChatReply };
  embed: { input: readonly string[]; output: number[][] };
}

export type Job = { [Kind in keyof Jobs]: { kind: Kind; input: Jobs[Kind]["input"] } }[keyof Jobs];

export type Order = Job | { kind: "cancel" };

export type Answer =
  | { kind: "done"; output: unknown }
  | { kind: "progress"; text: string }
  | { kind: "failed"; name: string; message: string; tooLong?: boolean };
