import { type ReactNode, useState } from 'react';
import { useFixed } from '../api/hooks';
import type { Blob, ChangedFile } from '../api/types';
import { bytes } from '../parts/format';
import { Loaded } from '../parts/states';

/** SVG is text, and is shown as that. */
export const imageType = (path: string): string | undefined =>
  /\.(png|jpe?g|gif|webp|avif|bmp|ico)$/i.exec(path)?.[1]?.toLowerCase();

function Side({ label, path, type }: { label: string; path: string; type?: string }): ReactNode {
  const [size, setSize] = useState('');
  return (
    <Loaded resource={useFixed<Blob>(path)} what="the image">
      {(blob) => (
        <figure>
          <figcaption className="dim">
            {label} · {size} {bytes(blob.bytes)}
          </figcaption>
          <img
            alt={label}
            src={`data:image/${type};base64,${blob.base64}`}
            onLoad={({ currentTarget: image }) => setSize(`${image.naturalWidth} × ${image.naturalHeight} ·`)}
          />
        </figure>
      )}
    </Loaded>
  );
}

export function Images({
  file,
  blobPath,
}: {
  file: ChangedFile;
  blobPath: (id: string) => string;
}): ReactNode {
  const type = imageType(file.path);
  return (
    <div className="images">
      {file.before && <Side label="Before" path={blobPath(file.before)} type={type} />}
      {file.after && <Side label="After" path={blobPath(file.after)} type={type} />}
    </div>
  );
}
