/** Formats an amount given in euros. */
export const format = (euros) => `${euros.toFixed(2)} EUR`;
