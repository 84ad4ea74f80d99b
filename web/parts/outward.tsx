import type { ReactNode } from 'react';
import { asWebAddress } from './loose';

/** A link to another site. With an address that is not http(s), it is only its text. */
export function Outward({ href, children }: { href?: string; children: ReactNode }): ReactNode {
  if (!asWebAddress(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer noopener">
      {children}
    </a>
  );
}
