import { ServerOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { CopyButton } from '../parts/copy-button';
import { Empty } from '../parts/states';

export function StartHelp(): ReactNode {
  const command = [
    `CONTROL_PLANE_SERVER=${new URL('.', location.href).href.replace(/\/$/, '')}`,
    'CONTROL_PLANE_API_KEY=RUNNER_KEY',
    'CONTROL_PLANE_AGENT_REPO=REPOSITORY',
    'CONTROL_PLANE_AGENT_ADAPTER=claude-code',
    'cpa run',
  ].join(' \\\n  ');
  const action = (
    <div className="stack command">
      <pre>{command}</pre>
      <CopyButton text={command} />
    </div>
  );
  return (
    <Empty icon={ServerOff} title="No runner is connected" action={action}>
      Start one with this command. <code>RUNNER_KEY</code> is the text of <code>server/runner.key</code> in
      the server’s data folder, and <code>REPOSITORY</code> is the address to clone. The adapter may also be{' '}
      <code>codex</code> or <code>opencode</code>.
    </Empty>
  );
}
