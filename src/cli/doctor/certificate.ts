import { X509Certificate } from "node:crypto";
import { readCertificate } from "../../http/tls.js";
import { type Finding, failed, ok, refused, warning } from "./finding.js";

const NOTICE_MS = 14 * 86_400_000;
const FIX = "Give --tls-cert a certificate chain, and --tls-key its key, in files that this user can read.";
const RENEW = "Replace both files. serve takes them up without a restart.";

export function examineCertificate(certFile: string | undefined, keyFile: string | undefined): Finding[] {
  if (certFile === undefined && keyFile === undefined) return [];
  if (!certFile || !keyFile) return [failed("only one of --tls-cert and --tls-key is given", FIX)];
  try {
    const end = new Date(new X509Certificate(readCertificate({ certFile, keyFile }).cert).validTo);
    const left = end.getTime() - Date.now();
    if (left <= 0) return [failed(`${certFile} expired at ${end.toISOString()}`, RENEW)];
    const message = `${certFile} fits its key, and is valid until ${end.toISOString()}`;
    return [left < NOTICE_MS ? warning(message, RENEW) : ok(message)];
  } catch (error) {
    return [refused(error, FIX)];
  }
}
