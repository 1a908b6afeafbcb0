export const track_parcel = {
  description: "Says where a parcel is.",
  parameters: { type: "object", properties: { id: { type: "string" } }, required: ["id"] },
  run: ({ id }, state) => ({ status: state.parcels[id] ?? null }),
};
