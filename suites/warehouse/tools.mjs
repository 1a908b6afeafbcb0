const TOKEN = /\d[\d,]*(?:\.\d+)?|\S/g;

/** Sums of products, by recursive descent, so that nothing a model writes is run as code. */
function evaluate(expression) {
  const tokens = expression.replace(/[x×]/g, "*").replaceAll("÷", "/").match(TOKEN) ?? [];
  const refuse = (token) => {
    throw new Error(`Cannot calculate at ${token ?? "the end"}. Use numbers, + - * / and brackets.`);
  };
  const take = (...marks) => (marks.includes(tokens[0]) ? tokens.shift() : undefined);

  function factor() {
    if (take("-")) return -factor();
    if (!take("(")) return /^\d/.test(tokens[0] ?? "") ? Number(tokens.shift().replaceAll(",", "")) : refuse(tokens[0]);
    const value = sum();
    return take(")") ? value : refuse(tokens[0]);
  }

  function product() {
    let value = factor();
    for (let mark = take("*", "/"); mark; mark = take("*", "/"))
      value = mark === "*" ? value * factor() : value / factor();
    return value;
  }

  function sum() {
    let value = product();
    for (let mark = take("+", "-"); mark; mark = take("+", "-")) value += mark === "+" ? product() : -product();
    return value;
  }

  const value = sum();
  if (tokens.length > 0) refuse(tokens[0]);
  if (!Number.isFinite(value)) throw new Error("Cannot divide by zero.");
  return value;
}

export const calculator = {
  description: "Works out an arithmetic expression.",
  parameters: { type: "object", properties: { expression: { type: "string" } }, required: ["expression"] },
  run: ({ expression }) => evaluate(String(expression ?? "")),
};
