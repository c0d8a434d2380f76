import { agentFlow } from './agentFlow';
import { combee } from './combee';
import { grpo } from './grpo';
import type { Lesson } from './lesson';
import { mosaic } from './mosaic';
import { multi2 } from './multi2';
import type { LessonName } from './names';
import { team } from './team';

export const LESSONS: Record<LessonName, Lesson> = {
  grpo,
  agentflow: agentFlow,
  mosaic,
  team,
  multi2,
  combee,
};
