import { Ajv, type ErrorObject } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import formats from "ajv-formats";
import { messageOf } from "../input/error.js";
import type { ToolDescription } from "./tool.js";

function describe({ instancePath, message, params }: ErrorObject): string {
  const detail = params.additionalProperty ?? params.allowedValues?.join(", ");
  return `${instancePath.slice(1) || "they"} ${message}${detail ? ` (${detail})` : ""}`;
}

/** Returns a function that says why arguments do not fit a tool's schema. Throws if a schema is not valid. */
export function compileSchemas(tools: ToolDescription[]): (name: string, args: unknown) => string | undefined {
  const options = { strict: false, allErrors: true, logger: false, addUsedSchema: false } as const;
  const [current, draft7] = [formats.default(new Ajv2020(options)), formats.default(new Ajv(options))];
  const validators = new Map(
    tools.map(({ name, parameters: { $schema, ...schema } }) => {
      try {
        return [name, (/draft-0/.test(String($schema)) ? draft7 : current).compile(schema)];
      } catch (error) {
        throw new Error(`the parameters of ${name} are not a valid JSON Schema (${messageOf(error)}).`);
      }
    }),
  );
  return (name, args) => {
    const validate = validators.get(name);
    if (!validate || validate(args)) return undefined;
    return `The arguments of ${name} are not valid: ${validate.errors?.slice(0, 5).map(describe).join("; ")}.`;
  };
}
