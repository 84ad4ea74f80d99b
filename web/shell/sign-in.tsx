import { Button, TextInput } from '@mantine/core';
import { type ReactNode, useEffect, useState } from 'react';
import { useLocation } from 'wouter';
import { useCommand } from '../api/hooks';
import { request, type RequestError } from '../api/request';
import { currentSession, storeSession } from '../api/session';
import icon from '../icon.svg';
import { Form } from '../parts/form';
import { Loading, Refusal } from '../parts/states';

async function signIn(proof: Record<string, string>): Promise<void> {
  const { session } = await request<{ session: string }>('POST', 'ext/console/sessions', {}, { proof });
  storeSession(session);
}

function signInByKey(key: string): Promise<void> {
  return signIn({ Authorization: `Bearer ${key.replace(/[^!-~]/g, '')}` }).catch((error: RequestError) => {
    const wrong = error.code === 'invalid_credentials' || error.code === 'permission_denied';
    throw wrong ? new Error('This is not a person’s key, or it has been revoked.') : error;
  });
}

export function SignInPage({
  refusal = null,
  onDone,
}: {
  refusal?: Error | null;
  onDone?: () => void;
}): ReactNode {
  const [key, setKey] = useState('');
  const { run, pending, error } = useCommand();
  return (
    <main className="sign-in panel stack">
      <img src={icon} alt="" width={40} height={40} />
      <h1>Sign in</h1>
      <p className="dim">
        Open the link that <code>cpa console</code> prints, or paste your key. The operator’s is in{' '}
        <code>server/operator.key</code> in the data folder.
      </p>
      <Form onSubmit={() => run(() => signInByKey(key).then(onDone))}>
        <TextInput
          label="Your key"
          type="password"
          autoComplete="off"
          autoFocus
          required
          withAsterisk={false}
          value={key}
          onChange={(event) => setKey(event.target.value)}
        />
        <Refusal error={error ?? refusal} />
        <Button type="submit" loading={pending}>
          Sign in
        </Button>
      </Form>
    </main>
  );
}

/** A link works once, so opening it again in a browser that is signed in just goes on to its page. */
export function SignInByLink({ ticket, page }: { ticket: string; page: string }): ReactNode {
  const [, navigate] = useLocation();
  const [refusal, setRefusal] = useState<Error | null>(null);
  useEffect(() => {
    const leave = (): void => navigate(page, { replace: true });
    signIn({ 'X-Console-Ticket': ticket }).then(leave, (error: Error) =>
      currentSession() ? leave() : setRefusal(error),
    );
  }, [ticket, page, navigate]);
  if (!refusal) return <Loading />;
  return <SignInPage refusal={refusal} onDone={() => navigate(page, { replace: true })} />;
}
