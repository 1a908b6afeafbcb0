import { InputError, messageOf } from "../input/error.js";
import { fromOtlp } from "./otlp.js";
import type { Span } from "./span.js";

/** The spans in the decompressed body of an OTLP/HTTP request. */
export async function decodeOtlp(body: Uint8Array, contentType = ""): Promise<Span[]> {
  const protobuf = contentType.includes("protobuf") && (await import("./otlp-protobuf.js"));
  try {
    return fromOtlp(protobuf ? protobuf.decodeProtobuf(body) : JSON.parse(new TextDecoder().decode(body)));
  } catch (error) {
    throw new InputError(`The body is not OTLP ${protobuf ? "protobuf" : "JSON"}: ${messageOf(error)}.`);
  }
}
