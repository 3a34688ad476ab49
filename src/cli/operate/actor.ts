import { hostname, userInfo } from "node:os";

/** Who is typing, for the record of events. */
export function localActor(): string {
  const { SUDO_USER, USER } = process.env;
  return `${SUDO_USER || USER || accountName()}@${hostname()}`;
}

/** A container's user may have no entry in the password file. */
function accountName(): string {
  try {
    return userInfo().username;
  } catch {
    return `uid ${process.getuid?.()}`;
  }
}
