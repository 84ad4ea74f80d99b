/** Formats an amount given in cents. */
export const format = (cents) => `€${(cents / 100).toFixed(2)}`;
