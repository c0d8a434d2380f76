/** What the roles that read and write a playbook are shown. None is told a secret, or the answer to a held-out task. */
import { ANY_TEXT, oneOf, type Form } from '../../../rollout/forms';
import type { Prompt } from '../../../rollout/workflow';
import { instructedRows, terseState, type Memory } from '../agent';

/** A line of a playbook, as a model sees it. */
export interface Tip {
  id: number;
  text: string;
}

/** A rollout, as its reflector sees it. */
export interface Attempt {
  question: string;
  memory: Memory;
  answer: string;
  success: boolean;
  /** Only where the run asks for it. */
  rightAnswer?: string;
}

/** A lesson, or a list, with nothing in it. */
export const NOTHING = 'none';

const LIST_FORM: Form = oneOf([NOTHING, ['-', ANY_TEXT]]);

const bulleted = (items: readonly string[]): string => items.map((item) => `- ${item}`).join('\n');

/** As a model is to write one. */
export const listOf = (items: readonly string[]): string => bulleted(items) || ` ${NOTHING}`;

const terseTips = (tips: readonly Tip[]): string => tips.map(({ text }) => ` ${text}`).join('');

export function playbookPrompt(tips: readonly Tip[], heading = 'Playbook'): Prompt {
  return {
    terse: tips.length ? `Tips:${terseTips(tips)}\n` : '',
    instructed: `${heading}:\n${tips.map(({ id, text }) => `[${id}] ${text}`).join('\n') || '(empty)'}`,
  };
}

/** The playbook goes first, so that all of a step's prompts share a prefix. */
export function underPlaybook(tips: readonly Tip[], prompt: Prompt, heading?: string): Prompt {
  const { terse, instructed } = playbookPrompt(tips, heading);
  return { ...prompt, terse: terse + prompt.terse, instructed: `${instructed}\n\n${prompt.instructed}` };
}

/** For the agent itself. Unless it is told what a playbook is for, a small model copies it out before its answer. */
export function advised(tips: readonly Tip[], prompt: Prompt): Prompt {
  const task = { ...prompt, instructed: `Task: ${prompt.instructed}` };
  return underPlaybook(tips, task, 'Playbook of advice, to follow and not to repeat');
}

export function citing({ terse, instructed, form }: Prompt): Prompt {
  return {
    terse,
    instructed: `${instructed}\nAfter the answer, you may add a line "Used:" with the ids of the advice that you followed.`,
    form: form && [form, oneOf(['', ['\nUsed:', ANY_TEXT]])],
  };
}

function attemptPrompt({ question, memory, answer, success, rightAnswer }: Attempt): Prompt {
  const steps = memory.length ? `Its steps:\n${instructedRows(memory)}\n` : '';
  const correction = rightAnswer === undefined || success ? '' : ` The right answer is: ${rightAnswer}`;
  return {
    terse: `${terseState(question, memory)} ${success ? 'right' : 'wrong'}\n`,
    instructed:
      `An agent with this playbook was given the task: ${question}\n${steps}Its answer: ${answer}\n` +
      `That was ${success ? 'right' : 'wrong'}.${correction}`,
  };
}

/** A small model takes any way out that it is offered, so an empty playbook offers none. */
const lessonWanted = (tips: readonly Tip[]): string =>
  '"Lesson:" and one short sentence that would help with other tasks of this kind' +
  (tips.length ? `, or "Lesson: ${NOTHING}" if the playbook says it already.` : '.');

/** ACE's reflector tags the lines that the generator cited, and states a lesson. */
export function reviewPrompt(tips: readonly Tip[], attempt: Attempt, cited: readonly Tip[]): Prompt {
  const { terse, instructed } = attemptPrompt(attempt);
  const tagging = cited.length
    ? `It used ${cited.map(({ id }) => `[${id}]`).join(', ')}. For each, write "helpful" or "harmful" and then its id ` +
      'in brackets. Then write'
    : 'Write';
  return underPlaybook(tips, {
    terse: `${terse}Used:${terseTips(cited)}\nReview:`,
    instructed: `${instructed}\n\n${tagging} ${lessonWanted(tips)}`,
    form: [
      ...cited.map(({ id }) => [oneOf(['helpful', 'harmful']), ` [${id}]`, '\n']),
      ['Lesson:', ANY_TEXT],
    ],
  });
}

/** GEPA's reflector has no counts to keep, so its lesson may be that a line is wrong. */
export function critiquePrompt(tips: readonly Tip[], attempt: Attempt): Prompt {
  const { terse, instructed } = attemptPrompt(attempt);
  return underPlaybook(tips, {
    terse: `${terse}Critique:`,
    instructed: `${instructed}\n\nWrite ${lessonWanted(tips)} If a line misled the agent, the lesson is to say so.`,
    form: ['Lesson:', ANY_TEXT],
  });
}

function fromLessons(tips: readonly Tip[], lessons: readonly string[], task: Prompt): Prompt {
  return underPlaybook(tips, {
    terse: `Lessons:\n${lessons.map((lesson) => ` ${lesson}\n`).join('')}${task.terse}`,
    instructed: `Lessons from agents that used it:\n${bulleted(lessons.filter((lesson) => lesson !== NOTHING)) || '(no new ones)'}\n\n${task.instructed}`,
    form: LIST_FORM,
  });
}

const LIST_WANTED = 'Reply with the list alone, each line starting with "- "';

export function curatorPrompt(tips: readonly Tip[], lessons: readonly string[]): Prompt {
  return fromLessons(tips, lessons, {
    terse: 'Add:',
    instructed:
      'List the lines to add to the playbook: what the lessons say and it lacks, each point once. ' +
      `${LIST_WANTED}, or with "${NOTHING}".`,
  });
}

export function rewriterPrompt(tips: readonly Tip[], lessons: readonly string[]): Prompt {
  return fromLessons(tips, lessons, {
    terse: 'Rewrite:',
    instructed:
      'Write a better playbook, whole: keep what holds, drop what misled, and add what is new. ' +
      `${LIST_WANTED}.`,
  });
}

/** `drafts` are lists of lines to add, or whole playbooks, as `kind` says. */
export function mergerPrompt(kind: string, drafts: readonly (readonly string[])[]): Prompt {
  const numbered = drafts.map((draft, index) => `Draft ${index + 1}:\n${listOf(draft).trim()}`);
  return {
    terse: `Drafts:\n${drafts.map((draft) => `${draft.map((line) => ` ${line}`).join('')}\n`).join('')}Merge:`,
    instructed:
      `Here are drafts of ${kind}.\n\n${numbered.join('\n\n')}\n\nMerge them into one list that has every distinct ` +
      `point once. Where they disagree, follow the majority. ${LIST_WANTED}.`,
    form: LIST_FORM,
  };
}
