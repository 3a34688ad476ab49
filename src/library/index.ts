// All that the package exports. Each name is a promise to keep it working: see docs/library.md.
export { connect } from "./client.js";
export { compile } from "./compile.js";
export type * from "./types.js";
