import * as z from "zod";

/** Billionths of a US dollar, as the host counts money. */
export type Money = bigint;

const PER_DOLLAR = 1_000_000_000n;

/** An amount that is given in dollars. */
export function usd(amount: number): Money {
  return BigInt(Math.round(amount * Number(PER_DOLLAR)));
}

/** A parameter that is written as a positive number of dollars, and read as `Money`. */
export const dollars = z.number().positive().transform(usd);

/** Such as `$0.10`: cents always, and finer digits only where the amount has them. */
export function formatUsd(amount: Money): string {
  if (amount < 0n) return `-${formatUsd(-amount)}`;
  const fraction = String(amount % PER_DOLLAR).padStart(9, "0");
  return `$${amount / PER_DOLLAR}.${fraction.replace(/0{1,7}$/, "")}`;
}
