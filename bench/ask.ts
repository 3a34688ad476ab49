import { request } from "node:http";
import { text } from "node:stream/consumers";
import type { StoredMinion } from "../src/store/inventory.js";
import type { Service } from "./served-fleet.js";

/** The adapter's defaults. */
const CONNECT_MILLISECONDS = 2000;
const COMPILE_MILLISECONDS = 30_000;

/** Asks for a compile as the adapter does, on a connection of its own, but only once. Gives the encoded pillar. */
export function ask({ adapterOptions }: Service, { id, grains }: StoredMinion): Promise<string | undefined> {
  const body = { minion: id, grains, extra: "{}", pillar: "{}", master: "bench", salt_version: 3007 };
  const headers = { authorization: `Bearer ${adapterOptions.api_token}`, "content-type": "application/json" };
  return new Promise((resolve) => {
    const call = request(`${adapterOptions.api_url}/api/v1/compile`, {
      method: "POST",
      headers,
      agent: false,
    });
    let timer = setTimeout(() => call.destroy(), CONNECT_MILLISECONDS);
    const finish = (answer = "{}") => {
      clearTimeout(timer);
      resolve((JSON.parse(answer) as { record?: { pillar?: string } }).record?.pillar);
    };
    call.on("socket", (socket) =>
      socket.once("connect", () => {
        clearTimeout(timer);
        timer = setTimeout(() => call.destroy(), COMPILE_MILLISECONDS);
      }),
    );
    call.on("response", (response) => void text(response).then(finish, () => finish()));
    call.on("error", () => finish());
    call.end(JSON.stringify(body));
  });
}
