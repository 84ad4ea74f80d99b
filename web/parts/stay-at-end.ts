import { useEffect } from 'react';

const NEAR_PIXELS = 40;

/** Keeps the end of a growing page in view, except while the reader has scrolled up or unfolded something. */
export function useStayAtEnd(active: boolean): void {
  useEffect(() => {
    if (!active) return undefined;
    const page = document.documentElement;
    let [follows, top] = [true, scrollY];
    const note = (): void => {
      follows = page.scrollHeight - scrollY - innerHeight < NEAR_PIXELS || (follows && scrollY >= top);
      top = scrollY;
    };
    const hold = ({ target }: MouseEvent): void => {
      if (target instanceof Element && target.closest('[aria-expanded=false]')) follows = false;
    };
    const growth = new ResizeObserver(() => {
      if (follows) scrollTo(0, page.scrollHeight);
    });
    growth.observe(document.querySelector('main') ?? page);
    const ending = new AbortController();
    const { signal } = ending;
    addEventListener('scroll', note, { signal });
    // From the press on, or the row would move from under the pointer. A key gives only the click.
    addEventListener('pointerdown', hold, { signal, capture: true });
    addEventListener('click', hold, { signal, capture: true });
    return () => {
      growth.disconnect();
      ending.abort();
    };
  }, [active]);
}
