/** "12,975". Not `toLocaleString`, whose first call takes as long as starting Node. */
export function whole(value: number): string {
  return String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ",");
}
