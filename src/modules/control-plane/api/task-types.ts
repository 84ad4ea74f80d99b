import type { ApiCaller, CallOptions } from '../http/api-caller.js';
import { path } from '../http/encoding.js';
import type { TaskType } from '../../protocol/task-types.js';

export class TaskTypesApi {
  private readonly known = new Map<string, TaskType>();

  constructor(private readonly api: ApiCaller) {}

  /** An id names one immutable version, so each is read once. */
  async get(id: string, options?: CallOptions): Promise<TaskType> {
    const type = this.known.get(id) ?? (await this.api.get<TaskType>(path`/task-types/${id}`, {}, options));
    this.known.set(id, type);
    return type;
  }
}
