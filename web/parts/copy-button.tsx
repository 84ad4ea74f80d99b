import { Button, TextInput } from '@mantine/core';
import { Check, Copy } from 'lucide-react';
import { type ReactNode, useState } from 'react';

/** A page that came by plain HTTP has no `navigator.clipboard`, and this way works on both. */
function copy(text: string): boolean {
  const fill = (event: ClipboardEvent): void => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', fill);
  const copied = document.execCommand('copy');
  document.removeEventListener('copy', fill);
  return copied;
}

export function CopyButton({ text }: { text: string }): ReactNode {
  const [copied, setCopied] = useState<string | null>(null);
  const Icon = copied === text ? Check : Copy;
  return (
    <Button variant="default" leftSection={<Icon size={16} />} onClick={() => copy(text) && setCopied(text)}>
      {copied === text ? 'Copied' : 'Copy'}
    </Button>
  );
}

interface CopyFieldProps {
  label: string;
  description: string;
  text: string;
}

export function CopyField({ label, description, text }: CopyFieldProps): ReactNode {
  return (
    <div className="stack">
      <TextInput
        label={label}
        description={description}
        value={text}
        readOnly
        data-autofocus
        onFocus={(event) => event.target.select()}
      />
      <CopyButton text={text} />
    </div>
  );
}
