import { CalendarClock } from 'lucide-react';
import type { ReactNode } from 'react';
import { useWholeList } from '../api/hooks';
import { useCan } from '../api/permissions';
import type { Schedule } from '../api/types';
import { moment, words } from '../parts/format';
import { asText } from '../parts/loose';
import { Empty, Loaded } from '../parts/states';
import { TaskLinks } from '../parts/task-links';
import { NewSchedule } from './new-schedule';
import { RemoveButton } from './remove-button';
import { Roster } from './roster';

function ScheduleRow({ name, task, cron, timeZone, nextAt, last, lastTask }: Schedule): ReactNode {
  return (
    <>
      <div className="grow">
        <strong>{asText(task.title)}</strong>
        <div className="details dim">
          <span className="mono">{name}</span>
          <span>
            <span className="mono">{cron}</span> in {timeZone}
          </span>
          <span>Next on {moment(nextAt)}</span>
          {lastTask && (
            <span>
              Last added <TaskLinks ids={[lastTask]} />
            </span>
          )}
        </div>
        {last?.cause && (
          <p className={last.outcome === 'failed' ? 'red' : 'dim'}>
            {words(last.outcome)} on {moment(last.at)}: {last.cause}
          </p>
        )}
      </div>
      {useCan('tasks.manage') && (
        <RemoveButton
          name={name}
          path={`ext/schedules/${encodeURIComponent(name)}`}
          effect="It adds no more tasks. Those that it has added stay."
        />
      )}
    </>
  );
}

export function SchedulesPage(): ReactNode {
  return (
    <div className="stack">
      <div className="row wrap">
        <h1 className="grow">Schedules</h1>
        {useCan('tasks.manage') && <NewSchedule />}
      </div>
      <Loaded resource={useWholeList<Schedule>('ext/schedules', 10_000)} what="the schedules">
        {(schedules) =>
          schedules.length > 0 ? (
            <Roster items={schedules}>{(schedule) => <ScheduleRow {...schedule} />}</Roster>
          ) : (
            <Empty icon={CalendarClock} title="No schedules yet">
              A schedule adds the same task again and again, such as an update of dependencies each Monday.
            </Empty>
          )
        }
      </Loaded>
    </div>
  );
}
