import { useEffect, useState } from "preact/hooks";
import { age } from "../words.js";

const TICK_MS = 5000;

export function Ago({ time }: { readonly time: string | number }) {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), TICK_MS);
    return () => clearInterval(timer);
  }, []);
  const date = new Date(time);
  const seconds = (Date.now() - date.getTime()) / 1000;
  return (
    <time dateTime={date.toISOString()} title={date.toISOString()}>
      {seconds < 10 ? "just now" : `${age(seconds)} ago`}
    </time>
  );
}
