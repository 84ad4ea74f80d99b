import { Injectable } from '@nestjs/common';
import { Settings } from '../../config/settings.js';
import type { JsonObject } from '../../protocol/common.js';
import { Redactor } from '../../portability/redactor.js';
import type { Briefing } from '../briefing/briefing.js';
import type { TurnMessages } from '../turn/turn-messages.js';
import type { TurnRequest } from '../turn-types.js';
import { inputsSection, memorySection } from './data-sections.js';
import {
  commentsSection,
  failedChecksSection,
  failedRunSection,
  newMessagesSection,
  verificationSection,
} from './feedback-sections.js';
import { harnessNote } from './harness-note.js';
import { clip, fenced, paragraphs } from './markup.js';

@Injectable()
export class PromptWriter {
  constructor(
    private readonly settings: Settings,
    private readonly redactor: Redactor,
  ) {}

  /** `mcpServer` is the name under which the run's tools are offered, if they are. */
  write(
    request: TurnRequest,
    mcpServer: string | null,
    { earlier, unread }: Pick<TurnMessages, 'earlier' | 'unread'> = { earlier: [], unread: [] },
  ): string {
    const { task, briefing, failedChecks } = request;
    const sections = {
      'How this turn works': harnessNote(request, mcpServer),
      Instructions: instructionsSection(briefing),
      Task: paragraphs([`${task.publicId}: ${task.title}`, task.description]),
      'The last verification failed': verificationSection(briefing.failedVerification),
      'The last attempt failed': failedRunSection(briefing.failedRun),
      'Comments on the task': commentsSection([...briefing.comments, ...earlier]),
      'New messages': newMessagesSection(unread),
      'Failed checks': failedChecksSection(failedChecks),
      Project: projectSection(briefing.project),
      Inputs: inputsSection(briefing.inputs),
      Memory: memorySection(briefing.memory, this.settings.agent.contextBudget, this.redactor),
    };
    return `${paragraphs(Object.entries(sections).map(([title, text]) => text && `## ${title}\n\n${text}`))}\n`;
  }
}

function instructionsSection({ instructions, conventions }: Briefing): string {
  const layers = (instructions?.layers ?? []).map(
    ({ source, ref, version, text }) =>
      `### ${source}: ${ref}${version ? `, version ${version}` : ''}\n\n${text}`,
  );
  return paragraphs([
    ...layers,
    conventions && `### This agent's conventions\n\n${conventions}`,
    layers.length > 0 && `Instructions hash: ${instructions?.hash}`,
  ]);
}

function projectSection(project: JsonObject | null): string {
  return project ? fenced(clip(JSON.stringify(project, null, 2), 4000)) : '';
}
