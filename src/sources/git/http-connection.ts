import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { checkServerIdentity as checkHostName, type PeerCertificate } from "node:tls";
import { HttpsProxyAgent } from "https-proxy-agent";
import { type GitHttpRequest, type GitHttpResponse, request } from "isomorphic-git/http/node";
import type { GitAccess } from "../../config/git-address.js";
import { chunksOf, type Connection, type ConnectOptions, readSettingFile, receive } from "./connection.js";

const REFS_PATH = "/info/refs?service=git-upload-pack";
const MOST_REDIRECTS = 5;

/** Git's smart HTTP. Credentials go only to the origin that the config names. */
export async function connectOverHttp(
  url: string,
  access: GitAccess,
  options: ConnectOptions,
): Promise<Connection> {
  const tls = {
    rejectUnauthorized: access.verifiesTls,
    ca: options.caFile && (await readSettingFile(options.caFile, "certificates")),
  };
  const { signal } = options;
  const tunnel = access.proxy && new HttpsProxyAgent(access.proxy, { ca: tls.ca, signal });
  const trustedOrigins = [url, url.replace(/^http:/, "https:")].map((trusted) => new URL(trusted).origin);
  const agents = { plain: new HttpAgent({ keepAlive: true }), tls: new HttpsAgent({ keepAlive: true }) };
  signal.addEventListener("abort", () => Object.values(agents).forEach((agent) => agent.destroy()));

  const send = (message: GitHttpRequest): Promise<GitHttpResponse> => {
    const { origin, protocol, hostname } = new URL(message.url);
    // Some hosts speak git's protocol only to a client whose name starts with "git/".
    const headers: Record<string, string> = { "user-agent": "git/pillarline", ...message.headers };
    if (access.login !== undefined && trustedOrigins.includes(origin))
      headers.authorization = `Basic ${Buffer.from(`${access.login.user}:${access.login.password}`).toString("base64")}`;
    const agent = tunnel || (protocol === "https:" ? agents.tls : agents.plain);
    // In a tunnel to an IP address, Node would otherwise check the certificate against "localhost".
    const checkServerIdentity = (_name: string, certificate: PeerCertificate): Error | undefined =>
      checkHostName(hostname.replace(/^\[|\]$/g, ""), certificate);
    const fetchOptions = { ...tls, checkServerIdentity, followRedirects: false };
    return request({ ...message, headers, agent, signal, fetchOptions });
  };

  const bodyOf = (response: GitHttpResponse, type: string): AsyncIterable<Uint8Array> => {
    if (response.statusCode !== 200) throw new Error(describeStatus(response.statusCode, access));
    if (!response.headers?.["content-type"]?.startsWith(type) || response.body === undefined)
      throw new Error("the server does not speak git's smart HTTP at this URL");
    return chunksOf(response.body, options);
  };

  let base = url;
  let response = await send({ url: base + REFS_PATH });
  for (let count = 0; count < MOST_REDIRECTS && isRedirect(response); count++) {
    base = redirectedBase(base, response.headers?.location ?? "");
    response = await send({ url: base + REFS_PATH });
  }

  return {
    advertisement: await receive(bodyOf(response, "application/x-git-upload-pack-advertisement")),
    async *request(body) {
      const accept = "application/x-git-upload-pack-result";
      const headers = { "content-type": "application/x-git-upload-pack-request", accept };
      // Given as a list, the body is sent with its length, which CGI servers need.
      const whole = [body] as unknown as GitHttpRequest["body"];
      const answer = await send({ url: `${base}/git-upload-pack`, method: "POST", headers, body: whole });
      yield* bodyOf(answer, accept);
    },
  };
}

function isRedirect(response: GitHttpResponse): boolean {
  return [301, 302, 303, 307, 308].includes(response.statusCode);
}

function redirectedBase(base: string, location: string): string {
  const target = new URL(location, base + REFS_PATH);
  if (!target.href.endsWith(REFS_PATH))
    throw new Error("the server redirects to a page that is not a repository, such as a sign-in page");
  if (target.protocol !== "https:" && !(target.protocol === "http:" && base.startsWith("http:")))
    throw new Error("the server redirects to a URL that is not https");
  return target.origin + target.pathname.replace(/\/info\/refs$/, "");
}

function describeStatus(status: number, access: GitAccess): string {
  if (status === 407) return "the proxy asks for a user and password (HTTP 407)";
  if (status === 404) return "there is no such repository, or this user cannot see it (HTTP 404)";
  if (status !== 401 && status !== 403) return `the server answered HTTP ${status}`;
  return `the server ${access.login ? "refused the" : "asks for a"} user and password (HTTP ${status})`;
}
