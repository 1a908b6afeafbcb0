import { expect, test } from "vitest";
import { mask, maskDeep } from "../../src/trace/mask.ts";

const key = (prefix, length) => prefix + "A1b2C3d4".repeat(8).slice(0, length);

test.each([
  ["Write to ana.lópez+shop@mail.example.co.uk.", "Write to [email]."],
  ["/users?email=ana%40example.com&x=1", "/users?email=[email]&x=1"],
  ["Call +44 20 7946 0958 or +1 (415) 555-0132", "Call [phone] or [phone]"],
  ["(415) 555-0132, 415-555-0132, 415.555.0132", "[phone], [phone], [phone]"],
  ["020 7946 0958, 06 12 34 56 78, 98765 43210", "[phone], [phone], [phone]"],
  ["my phone is 4155550132", "my phone is [phone]"],
  ["4111 1111 1111 1111, 4111-1111-1111-1111, 4111111111111111.", "[card], [card], [card]."],
  ["card:\\n4111111111111111\\nsk-proj-AbCd1234efGh5678ijKl", "card:\\n[card]\\n[key]"],
  ["No.4111111111111111 or 4111\u00a01111\u00a01111\u00a01111", "No.[card] or [card]"],
  ["/v1?key=abcdef0123456789abcd", "/v1?key=[key]"],
  ["Amex 3782 822463 10005", "Amex [card]"],
  [`${key("sk-proj-", 40)} ${key("ghp_", 36)} ${key("AIza", 35)}`, "[key] [key] [key]"],
  [`Authorization: Bearer ${key("", 30)}`, "Authorization: Bearer [key]"],
  ['{"api_key": "hunter2hunter2"} password=opensesame&x', '{"api_key": "[key]"} password=[key]&x'],
  ["postgres://app:opensesame@db/shop", "postgres://app:[key]@db/shop"],
])("masks %s", (text, masked) => {
  expect(mask(text)).toBe(masked);
});

test.each([
  "Order 4471 of 2026-03-01 at 09:00:00 came to $12,975.50.",
  "Order 112-3456789-1234567, parcel 1234567890, at 1772355600000.",
  "4111 1111 1111 1112 fails the check digit.",
  "gpt-4o-2024-08-06 on 10.0.0.12, version 1.2.3+20260301",
  "0af7651916cd43dd8448eb211c80319c and 019c5e97-f228-7e20-9345-612234798801",
  "A risk-assessment-for-the-whole-team, with Basic understanding.",
])("leaves %s alone", (text) => {
  expect(mask(text)).toBe(text);
});

test("masks inside structures and JSON text, and by the name of a field", () => {
  const text = JSON.stringify({ note: "Hello,\nana@example.com", phone: 4155550132, amount: 2499 });
  const masked = maskDeep({ list: [{ text }], apiKey: "abc", input_tokens: 12 });
  expect(masked).toMatchObject({ apiKey: "[key]", input_tokens: 12 });
  expect(JSON.parse(masked.list[0].text)).toEqual({ note: "Hello,\n[email]", phone: "[phone]", amount: 2499 });
});

test("a megabyte of near misses is masked, not searched for ever", () => {
  for (const unit of ["a", "1", "a.", "1 ", "sk-", "a@", "+1", "eyJ", "://", "phone", "password"]) {
    const text = unit.repeat(2 ** 20 / unit.length);
    expect(mask(`${text} ; ana@example.com`).endsWith("[email]"), unit).toBe(true);
  }
});
