import { createSecureContext, type Server } from "node:tls";
import type { Logger } from "pino";
import { repeat } from "../pipeline/lifecycle.js";
import { readUserFile } from "../sources/user-file.js";
import { UsageError } from "../values/usage-error.js";

const CHECK_MS = 2000;

export interface TlsFiles {
  readonly certFile: string;
  readonly keyFile: string;
}

export interface Certificate {
  readonly cert: Buffer;
  readonly key: Buffer;
}

export function readCertificate({ certFile, keyFile }: TlsFiles): Certificate {
  const pair = { cert: readUserFile(certFile, "TLS certificate"), key: readUserFile(keyFile, "TLS key") };
  try {
    // An empty file would pass, and fail each handshake.
    if (pair.cert.length === 0 || pair.key.length === 0) throw new Error("one is empty");
    createSecureContext(pair);
  } catch (error) {
    throw new UsageError(
      `${certFile} and ${keyFile} are not a certificate and its key, in PEM with no passphrase: ${(error as Error).message}`,
    );
  }
  return pair;
}

/** Takes up a renewed certificate, until the returned function is called. A pair that does not fit is logged. */
export function followRenewals(server: Server, files: TlsFiles, first: Certificate, log: Logger): () => void {
  let current = first;
  return repeat(log, "reloading the TLS certificate", CHECK_MS, async () => {
    const found = readCertificate(files);
    if (found.cert.equals(current.cert)) return;
    server.setSecureContext((current = found));
    log.info("the TLS certificate has changed");
  });
}
