import { bitLength, exactRatio, ratioToFloat } from "./float.js";
import { meter } from "./meter.js";

// Fixed-point numbers with this many bits after the point.
const BITS = 160n;
const ONE = 1n << BITS;
const LN2 = logarithm(2n, 1n);
const LARGEST_EXACT_EXPONENT = 64;

/**
 * `base ** exponent` for finite floats, correctly rounded. V8's own is often one bit off from the C library
 * that Python uses, and that bit shows when the result is printed.
 */
export function floatPower(base: number, exponent: number): number {
  const estimate = base ** exponent;
  if (estimate === 0 || !Number.isFinite(estimate)) return estimate;
  meter.step(64);
  const [top, bottom] = exactRatio(Math.abs(base));
  if (Number.isInteger(exponent) && Math.abs(exponent) <= LARGEST_EXACT_EXPONENT) {
    const times = BigInt(Math.abs(exponent));
    const [above, below] = exponent < 0 ? [bottom, top] : [top, bottom];
    return Math.sign(estimate) * ratioToFloat(above ** times, below ** times);
  }
  const leadingBit = 1n << BigInt(bitLength(top) - 1);
  const log = logarithm(top, leadingBit) + BigInt(bitLength(top) - bitLength(bottom)) * LN2;
  const [exponentTop, exponentBottom] = exactRatio(exponent);
  const scaledLog = (log * exponentTop) / exponentBottom;
  const doublings = scaledLog / LN2;
  const rest = exponential(scaledLog % LN2);
  const [above, below] = doublings < 0n ? [rest, ONE << -doublings] : [rest << doublings, ONE];
  return Math.sign(estimate) * ratioToFloat(above, below);
}

/** The natural logarithm of a ratio from 1 to 2, by the series for artanh. */
function logarithm(top: bigint, bottom: bigint): bigint {
  const ratio = ((top - bottom) << BITS) / (top + bottom);
  const square = (ratio * ratio) >> BITS;
  let total = 0n;
  for (let term = ratio, odd = 1n; term > 0n; term = (term * square) >> BITS, odd += 2n) total += term / odd;
  return total * 2n;
}

function exponential(power: bigint): bigint {
  let total = 0n;
  for (let term = ONE, index = 1n; term !== 0n; term = (term * power) / (ONE * index++)) total += term;
  return total;
}
