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
    addEventListener('scroll', note);
    addEventListener('click', hold, true);
    return () => {
      growth.disconnect();
      removeEventListener('scroll', note);
      removeEventListener('click', hold, true);
    };
  }, [active]);
}
