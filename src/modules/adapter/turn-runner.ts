import { Injectable } from '@nestjs/common';
import type { Readiness } from '../config/readiness.js';
import type { Briefing } from './briefing/briefing.js';
import type { BriefRequest, TurnRequest, TurnResult } from './turn-types.js';

@Injectable()
export abstract class TurnRunner {
  abstract brief(request: BriefRequest): Promise<Briefing>;
  abstract run(request: TurnRequest): Promise<TurnResult>;
  /** Deletes the task's inputs. Call it once the task is handed in. */
  abstract forget(publicId: string): Promise<void>;
  abstract readiness(): Readiness;
}
