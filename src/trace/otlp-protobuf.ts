import protobuf from "protobufjs/light.js";
import type { Json } from "./encodings.js";

type Fields = Record<string, [id: number, type: string, rule?: "repeated"]>;

/** The fields of opentelemetry-proto's trace messages that passgate reads. */
const MESSAGES: Record<string, Fields> = {
  Request: { resourceSpans: [1, "ResourceSpans", "repeated"] },
  ResourceSpans: { resource: [1, "Resource"], scopeSpans: [2, "ScopeSpans", "repeated"] },
  Resource: { attributes: [1, "KeyValue", "repeated"] },
  ScopeSpans: { spans: [2, "Span", "repeated"] },
  Span: {
    traceId: [1, "bytes"],
    spanId: [2, "bytes"],
    traceState: [3, "string"],
    parentSpanId: [4, "bytes"],
    name: [5, "string"],
    startTimeUnixNano: [7, "fixed64"],
    endTimeUnixNano: [8, "fixed64"],
    attributes: [9, "KeyValue", "repeated"],
    events: [11, "Event", "repeated"],
    status: [15, "Status"],
  },
  Event: { name: [2, "string"], attributes: [3, "KeyValue", "repeated"] },
  Status: { message: [2, "string"], code: [3, "int32"] },
  KeyValue: { key: [1, "string"], value: [2, "AnyValue"] },
  AnyValue: {
    stringValue: [1, "string"],
    boolValue: [2, "bool"],
    intValue: [3, "int64"],
    doubleValue: [4, "double"],
    arrayValue: [5, "ArrayValue"],
    kvlistValue: [6, "KeyValueList"],
    bytesValue: [7, "bytes"],
  },
  ArrayValue: { values: [1, "AnyValue", "repeated"] },
  KeyValueList: { values: [1, "KeyValue", "repeated"] },
};

const root = new protobuf.Root();
for (const [name, fields] of Object.entries(MESSAGES)) {
  const message = new protobuf.Type(name);
  for (const [field, [id, type, rule]] of Object.entries(fields))
    message.add(new protobuf.Field(field, id, type, rule));
  // Only members of a oneof keep a value that equals the default, such as 0 tokens or false.
  if (name === "AnyValue") message.add(new protobuf.OneOf("value", Object.keys(fields)));
  root.add(message);
}
const request = root.lookupType("Request");

/** An OTLP protobuf export request in the form of a JSON one. Throws if the bytes are not protobuf. */
export function decodeProtobuf(bytes: Uint8Array): Json {
  return request.toObject(request.decode(bytes), { longs: String, bytes: String });
}
