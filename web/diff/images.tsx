import { type ReactNode, useEffect, useRef, useState } from 'react';
import { useFixed } from '../api/hooks';
import type { ChangedFile, FileContent } from '../api/types';
import { bytes } from '../parts/format';
import { Loaded } from '../parts/states';
import { bytesOf } from './use-files';

/** SVG is text, and is shown as that. */
export const isImage = (path: string): boolean => /\.(png|jpe?g|gif|webp|avif|bmp|ico)$/i.test(path);

/** Answers its size in pixels. The content policy lets no `img` show what a script has read, so a canvas does. */
async function draw(canvas: HTMLCanvasElement, content: FileContent): Promise<string> {
  const image = await createImageBitmap(new Blob([bytesOf(content)]));
  [canvas.width, canvas.height] = [image.width, image.height];
  canvas.getContext('2d')?.drawImage(image, 0, 0);
  return `${image.width} × ${image.height}`;
}

function Picture({ label, content }: { label: string; content: FileContent }): ReactNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [size, setSize] = useState('…');
  useEffect(() => {
    if (canvas.current) draw(canvas.current, content).then(setSize, () => setSize('not an image'));
  }, [content]);
  return (
    <figure>
      <figcaption className="dim">
        {label} · {size} · {bytes(content.bytes)}
      </figcaption>
      <canvas ref={canvas} role="img" aria-label={label} width={0} height={0} />
    </figure>
  );
}

function Side({ label, path }: { label: string; path: string }): ReactNode {
  return (
    <Loaded resource={useFixed<FileContent>(path)} what="the image">
      {(content) => <Picture label={label} content={content} />}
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
  return (
    <div className="images">
      {file.before && <Side label="Before" path={blobPath(file.before)} />}
      {file.after && <Side label="After" path={blobPath(file.after)} />}
    </div>
  );
}
