import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { MemoryGauge } from "../values/meter.js";

let collector: (() => void) | undefined;

export const processMemory: MemoryGauge = {
  bytesInUse() {
    const heap = getHeapStatistics();
    return heap.used_heap_size + heap.external_memory;
  },

  collectGarbage() {
    // Node has no call for this, but gives each new context one once the flag is set.
    if (collector === undefined) {
      setFlagsFromString("--expose-gc");
      collector = runInNewContext("gc") as () => void;
    }
    collector();
  },
};
