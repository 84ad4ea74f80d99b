import { useLayoutEffect, useRef } from 'react';
import { currentAddress, useAddress } from '../shell/address';

const KEY = 'cpa-list-place';

interface ListPlace {
  address: string;
  top: number;
}

/** Where this tab last was in the list of tasks. */
export const lastListPlace = (): ListPlace =>
  JSON.parse(sessionStorage.getItem(KEY) ?? '{"address":"/","top":0}') as ListPlace;

/** Notes the reader's place, and returns to it when the list is opened again and its rows are `drawn`. */
export function useListPlace(drawn: boolean): void {
  const address = useAddress();
  const returned = useRef(false);
  useLayoutEffect(() => {
    if (!drawn) return undefined;
    const last = lastListPlace();
    if (!returned.current && last.address === address) scrollTo(0, last.top);
    returned.current = true;
    const note = (): void => {
      if (currentAddress() === address)
        sessionStorage.setItem(KEY, JSON.stringify({ address, top: scrollY }));
    };
    note();
    addEventListener('scroll', note);
    return () => removeEventListener('scroll', note);
  }, [drawn, address]);
}
