/** IP addresses and networks, read as strictly as Python's `ipaddress` reads them. */

export type IpVersion = 4 | 6;

export interface Address {
  readonly version: IpVersion;
  readonly value: bigint;
  /** The zone of an IPv6 address, as in `fe80::1%eth0`. */
  readonly scope?: string;
}

/** An address with a prefix length. It is a network when its host bits are zero. */
export interface Subnet extends Address {
  readonly prefix: number;
}

export const ADDRESS_BITS = { 4: 32, 6: 128 } as const;

const OCTET = /^(?:0|[1-9]\d{0,2})$/;
const HEXTET = /^[\da-f]{1,4}$/i;

function parseIpv4(text: string): number | undefined {
  const octets = text.split(".", 5);
  if (octets.length !== 4) return undefined;
  let value = 0;
  for (const octet of octets) {
    if (!OCTET.test(octet) || Number(octet) > 255) return undefined;
    value = value * 256 + Number(octet);
  }
  return value;
}

function parseIpv6(text: string): bigint | undefined {
  let hex = text;
  if (text.includes(".")) {
    const tailStart = text.lastIndexOf(":") + 1;
    const tail = parseIpv4(text.slice(tailStart));
    if (tail === undefined) return undefined;
    hex = `${text.slice(0, tailStart)}${(tail >>> 16).toString(16)}:${(tail & 0xffff).toString(16)}`;
  }
  const [head = [], tail, extra] = hex.split("::", 3).map((half) => (half === "" ? [] : half.split(":", 9)));
  const missing = 8 - head.length - (tail?.length ?? 0);
  if (extra !== undefined || (tail === undefined ? missing !== 0 : missing < 1)) return undefined;
  const hextets = [...head, ...Array<string>(missing).fill("0"), ...(tail ?? [])];
  if (!hextets.every((hextet) => HEXTET.test(hextet))) return undefined;
  return BigInt(`0x${hextets.map((hextet) => hextet.padStart(4, "0")).join("")}`);
}

export function parseAddress(text: string): Address | undefined {
  if (!text.includes(":")) {
    const value = parseIpv4(text);
    return value === undefined ? undefined : { version: 4, value: BigInt(value) };
  }
  const [bare = "", scope, extra] = text.split("%", 3);
  const value = parseIpv6(bare);
  if (value === undefined || scope === "" || extra !== undefined || text.includes("/")) return undefined;
  return scope === undefined ? { version: 6, value } : { version: 6, value, scope };
}

export function addressFromInteger(value: bigint): Address | undefined {
  if (value < 0n || value >> 128n > 0n) return undefined;
  return { version: value >> 32n === 0n ? 4 : 6, value };
}

/** Takes a length, or for IPv4 a netmask (`255.0.0.0`) or a host mask (`0.255.255.255`). */
function parsePrefix(text: string, version: IpVersion): number | undefined {
  if (/^\d+$/.test(text)) return Number(text) <= ADDRESS_BITS[version] ? Number(text) : undefined;
  const mask = version === 4 ? parseIpv4(text)?.toString(2).padStart(32, "0") : undefined;
  const leading = mask === undefined ? null : (/^(1*)0*$/.exec(mask) ?? /^(0*)1*$/.exec(mask));
  return leading?.[1]?.length;
}

/** An address with an optional prefix. Host bits may be set. */
export function parseInterface(text: string): Subnet | undefined {
  const [bare = "", mask, extra] = text.split("/", 3);
  const address = parseAddress(bare);
  if (address === undefined || extra !== undefined) return undefined;
  const prefix = mask === undefined ? ADDRESS_BITS[address.version] : parsePrefix(mask, address.version);
  return prefix === undefined ? undefined : { ...address, prefix };
}

/** Like `parseInterface`, but refuses host bits. */
export function parseNetwork(text: string): Subnet | undefined {
  const subnet = parseInterface(text);
  return subnet !== undefined && (subnet.value & hostMask(subnet)) === 0n ? subnet : undefined;
}

export function hostMask({ version, prefix }: Subnet): bigint {
  return (1n << BigInt(ADDRESS_BITS[version] - prefix)) - 1n;
}

export function networkOf(subnet: Subnet): Subnet {
  return { version: subnet.version, value: subnet.value & ~hostMask(subnet), prefix: subnet.prefix };
}

export function memberOf(network: Subnet): (address: Address) => boolean {
  const last = network.value | hostMask(network);
  return ({ version, value }) => version === network.version && value >= network.value && value <= last;
}

export function formatAddress({ version, value, scope }: Address): string {
  if (version === 4) return [24n, 16n, 8n, 0n].map((shift) => (value >> shift) & 0xffn).join(".");
  const full = [112n, 96n, 80n, 64n, 48n, 32n, 16n, 0n]
    .map((shift) => ((value >> shift) & 0xffffn).toString(16))
    .join(":");
  let longest: RegExpExecArray | undefined;
  const zerosIn = (run: RegExpExecArray | undefined) => run?.[1]?.length ?? 0;
  for (const run of full.matchAll(/(?:^|:)(0(?::0)+)(?::|$)/g))
    if (zerosIn(run) > zerosIn(longest)) longest = run;
  const short = longest
    ? `${full.slice(0, longest.index)}::${full.slice(longest.index + longest[0].length)}`
    : full;
  return scope === undefined ? short : `${short}%${scope}`;
}

export function formatSubnet(subnet: Subnet): string {
  return `${formatAddress(subnet)}/${subnet.prefix}`;
}
