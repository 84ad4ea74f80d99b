import { PRIORITIES } from '../../src/modules/protocol/tasks';
import { useLive } from '../api/hooks';
import type { Page, RepositoryView, TaskChoices } from '../api/types';
import { words } from '../parts/format';

export const PRIORITY_OPTIONS = PRIORITIES.map((value) => ({ value, label: words(value) }));

export const useChoices = (): TaskChoices =>
  useLive<TaskChoices>('ext/console/choices', 0).data ?? { types: [], agents: [] };

export const useRepositories = (): RepositoryView[] =>
  useLive<Page<RepositoryView>>('ext/repositories', 0).data?.items ?? [];

export const optionsOf = (choices: TaskChoices['types']): { value: string; label: string }[] =>
  choices.map(({ key, displayName }) => ({ value: key, label: displayName }));
