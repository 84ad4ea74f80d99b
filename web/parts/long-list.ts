const WHOLE_LIST_ROWS = 400;

/** How far beyond the window a list is drawn. A short one is drawn whole, so that the browser can search it. */
export const drawnMargin = (rows: number): number => (rows <= WHOLE_LIST_ROWS ? 100_000 : 600);
