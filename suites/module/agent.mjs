export default async function (task) {
  const [id] = task.input.match(/\d+/);
  const { status } = await task.call("track_parcel", { id });
  return status ? `Parcel ${id} is ${status}.` : `I cannot find parcel ${id}.`;
}
