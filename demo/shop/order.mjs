/** The order's price in cents, before tax. */
export const subtotal = (items) => items.reduce((sum, { cents, count }) => sum + cents * count, 0);
