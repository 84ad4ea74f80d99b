import { expect, it, vi } from 'vitest';
import { SingleFlight } from '../../src/modules/concurrency/single-flight.js';

it('shares a job under way with those who ask for the same key', async () => {
  const jobs = new SingleFlight<number>();
  let count = 0;
  const job = async () => ++count;
  expect(await Promise.all([jobs.run(job), jobs.run(job), jobs.run(job, 'other')])).toEqual([1, 1, 2]);
  expect(await jobs.run(job)).toBe(3);
});

it('runs a job again after it has failed', async () => {
  const jobs = new SingleFlight();
  const job = vi.fn().mockRejectedValueOnce(new Error('down')).mockResolvedValue(undefined);
  const failed = expect(jobs.run(job)).rejects.toThrow('down');
  await jobs.settled();
  await failed;
  await jobs.run(job);
  expect(job).toHaveBeenCalledTimes(2);
});
