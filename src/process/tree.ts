import { existsSync, readdirSync, readFileSync } from "node:fs";

/** Set on every process that passgate starts. Its descendants inherit it even when they leave the process group. */
export const TREE_VARIABLE = "PASSGATE_TREE";

/** Signals a process, or a group by its negative id, and says whether it still existed. */
export function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

function about(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    return "";
  }
}

/** The processes that carry `mark`, and their descendants. Only Linux can tell; elsewhere the group must do. */
export function membersOf(mark: string): number[] {
  if (!existsSync("/proc/self/environ")) return [];
  const members = new Set<string>();
  const visit = (pid: string): void => {
    if (pid === "" || members.has(pid)) return;
    members.add(pid);
    for (const child of about(pid, `task/${pid}/children`).split(" ")) visit(child);
  };
  for (const pid of readdirSync("/proc")) {
    if (/^\d+$/.test(pid) && about(pid, "environ").includes(`${TREE_VARIABLE}=${mark}\0`)) visit(pid);
  }
  return [...members].map(Number);
}
