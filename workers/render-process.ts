// A child process that compiles minions. `RenderPool` starts it.
import { serveParent } from "../src/pipeline/render/child.js";
import { tuneForCompiling } from "../src/pipeline/render/runtime-flags.js";

tuneForCompiling();
serveParent();
