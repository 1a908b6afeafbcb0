export type Attributes = Record<string, unknown>;

/** A span, whatever container it came in. Ids are lower-case hex; times are milliseconds since the epoch. */
export interface Span {
  traceId: string;
  spanId: string;
  parentId?: string;
  name: string;
  start: number;
  end: number;
  attributes: Attributes;
  resource: Attributes;
  /** Present when the span's status is error: its message, which may be empty. */
  error?: string;
  events?: { name: string; attributes: Attributes }[];
  traceState?: string;
}
