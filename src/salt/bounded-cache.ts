const MOST_ENTRIES = 4096;
const LONGEST_KEY = 1024;

/** Remembers `compute` by its argument. Templates choose the keys, so the cache empties when it is full. */
export function cached<T>(compute: (key: string) => T): (key: string) => T {
  const results = new Map<string, T>();
  return (key) => {
    const known = results.get(key);
    if (known !== undefined || results.has(key)) return known as T;
    const result = compute(key);
    if (results.size >= MOST_ENTRIES) results.clear();
    if (key.length <= LONGEST_KEY) results.set(key, result);
    return result;
  };
}
