import { Dict } from "../../values/dict.js";
import { asItems } from "../../values/inspect.js";
import { toText } from "../../values/text.js";
import type { Value } from "../../values/value.js";
import type { SaltContext } from "../context.js";
import {
  ADDRESS_BITS,
  formatAddress,
  formatSubnet,
  hostMask,
  memberOf,
  networkOf,
  type Subnet,
} from "../network/address.js";
import { asSubnet, expectAddress, expectSubnet, isLoopback, isPrivate } from "../network/classify.js";
import { type Definition, define, definePure } from "./definition.js";
import { foundOr } from "./look-up.js";

function anyInSubnet(context: SaltContext, addresses: readonly Value[], cidr: Value): boolean {
  const network = asSubnet(cidr, "refused");
  if (network !== undefined) return addresses.map(expectAddress).some(memberOf(network));
  context.warn("invalid-target", "a subnet is not a network with no host bits set, so no address is in it");
  return false;
}

const listed = (value: Value) => asItems(value) ?? [value];

/** Salt asks the master's interfaces, leaving loopback out. Here the minion's grains answer. */
function minionAddresses({ grains }: SaltContext): Value[] {
  return ["ipv4", "ipv6"]
    .flatMap((grain) => listed(foundOr(grains.get(grain), [])))
    .filter((address) => !isLoopback(expectAddress(address)));
}

function calculateNetwork(address: Value, netmask: Value = null): Subnet {
  return networkOf(
    expectSubnet(netmask === null ? address : `${toText(address)}/${toText(netmask)}`, "allowed"),
  );
}

function convertCidr(cidr: Value): Dict {
  const network = calculateNetwork(cidr);
  const { version, value } = network;
  const hosts = hostMask(network);
  return Dict.of({
    network: formatAddress(network),
    netmask: formatAddress({ version, value: BigInt.asUintN(ADDRESS_BITS[version], ~hosts) }),
    broadcast: formatAddress({ version, value: value | hosts }),
  });
}

function reversePointer(value: Value): string {
  const address = expectAddress(value);
  const labels =
    address.version === 4
      ? formatAddress(address).split(".")
      : address.value.toString(16).padStart(32, "0").split("");
  return [...labels.reverse(), address.version === 4 ? "in-addr" : "ip6", "arpa"].join(".");
}

export const networkFunctions: Definition[] = [
  define("network.in_subnet", "cidr", (context, cidr) =>
    anyInSubnet(context, minionAddresses(context), cidr),
  ),
  define("network.ip_in_subnet", "ip_addr, cidr", (context, address, cidr) =>
    anyInSubnet(context, address === null ? minionAddresses(context) : listed(address), cidr),
  ),
  definePure("network.calc_net", "ip_addr, netmask?", (address, netmask) =>
    formatSubnet(calculateNetwork(address, netmask)),
  ),
  definePure("network.convert_cidr", "cidr", convertCidr),
  definePure("network.is_private", "ip_addr", (address) => isPrivate(expectAddress(address))),
  definePure("network.is_loopback", "ip_addr", (address) => isLoopback(expectAddress(address))),
  definePure("network.reverse_ip", "ip_addr", reversePointer),
];
