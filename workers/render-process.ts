// A child process that compiles minions. `RenderPool` starts it.
import { sharePlaintexts } from "../src/bridges/index.js";
import { serveParent } from "../src/pipeline/pool/child.js";
import { SOCKET_DESCRIPTOR } from "../src/pipeline/pool/process.js";
import { openRenderer } from "../src/pipeline/render/renderer.js";

sharePlaintexts(SOCKET_DESCRIPTOR);
serveParent(openRenderer);
