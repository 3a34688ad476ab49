import { readFile } from "node:fs/promises";
import type { FastifyInstance } from "fastify";

/** The build adds page.js, the bundle of page/, to this folder. */
const FOLDER = new URL("page/public/", import.meta.url);

const FILES = [
  ["/", "index.html", "text/html"],
  ["/page.js", "page.js", "text/javascript"],
  ["/base.css", "base.css", "text/css"],
  ["/layout.css", "layout.css", "text/css"],
  ["/parts.css", "parts.css", "text/css"],
  ["/icon.svg", "icon.svg", "image/svg+xml"],
] as const;

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With no policy allowed, the browser refuses every assignment of a string to `innerHTML` and its kin.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

const HEADERS = {
  "content-security-policy": POLICY,
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-cache",
};

/** The files hold no data, so they need no token. The page reads everything from the API. */
export function addPageRoutes(app: FastifyInstance): void {
  for (const [route, file, type] of FILES) {
    app.get(route, async (_request, reply) => {
      const content = await readFile(new URL(file, FOLDER));
      return reply.headers(HEADERS).type(`${type}; charset=utf-8`).send(content);
    });
  }
}
