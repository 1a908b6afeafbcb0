export const book_table = {
  description: "Books a table for tonight.",
  parameters: { type: "object", properties: { guests: { type: "integer" } }, required: ["guests"] },
  run: ({ guests }, state) => ({ table: state.bookings.push({ guests }) }),
};
