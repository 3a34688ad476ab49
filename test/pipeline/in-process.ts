// The real renderer, in the test's process: hundreds of runs stay quick, and a read can be taken out of it.
import { Renderer } from "../../src/pipeline/render/renderer.js";

export const LIMITS = { single: 1 };
const renderers = new Map();

/** As a service's render process does, the renderer outlasts each run, and so does its memo. */
export class RenderPool {
  renderer;

  constructor(context) {
    const key = context.configPath + context.configDigest;
    if (!renderers.has(key)) renderers.set(key, new Renderer(context.store, context, () => {}));
    this.renderer = renderers.get(key);
  }

  warmUp() {}

  run(task) {
    return this.renderer.handle(task);
  }

  runAlone(task) {
    return this.run(task);
  }

  close() {}
}

export function closeRenderers() {
  for (const renderer of renderers.values()) renderer.close();
  renderers.clear();
}
