import { Alert } from '@mantine/core';
import { ServerOff } from 'lucide-react';
import { type ReactNode, use } from 'react';
import { Link } from 'wouter';
import { FrameContext } from '../shell/frame-context';

/** Says why queued tasks are not taken, when that is known. */
export function StalledQueue(): ReactNode {
  const { overview } = use(FrameContext);
  if (!overview || (overview.runners > 0 && !overview.obstacle)) return null;
  const { obstacle } = overview;
  return (
    <Alert
      className="notice"
      color="orange"
      icon={<ServerOff size={18} />}
      title={`No runner is ${obstacle ? 'ready' : 'connected'}`}
    >
      {obstacle ?? 'Queued tasks wait until one is.'}{' '}
      <Link to="/runners">{obstacle ? 'Details' : 'How to start one'}</Link>
    </Alert>
  );
}
