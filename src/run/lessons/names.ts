export const LESSON_NAMES = ['grpo', 'agentflow', 'mosaic', 'team', 'multi2', 'combee'] as const;
export type LessonName = (typeof LESSON_NAMES)[number];

/** Each lesson has a run that works, and one that it breaks on purpose. */
export type RecordingName = LessonName | `${LessonName}-broken`;
export const RECORDING_NAMES = LESSON_NAMES.flatMap((name): RecordingName[] => [name, `${name}-broken`]);

export const recordingOf = (lesson: LessonName, isBroken: boolean): RecordingName =>
  isBroken ? `${lesson}-broken` : lesson;
