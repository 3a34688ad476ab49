const CAPACITY = 4096;
const LONGEST_KEY = 10_000;

/** Remembers what `build` gave for recent keys. Templates make up keys, so the memory is bounded. */
export function cached<T>(build: (key: string) => T): (key: string) => T {
  const known = new Map<string, T>();
  return (key) => {
    let value = known.get(key);
    if (value !== undefined) return value;
    value = build(key);
    if (known.size >= CAPACITY) known.clear();
    if (key.length <= LONGEST_KEY) known.set(key, value);
    return value;
  };
}
