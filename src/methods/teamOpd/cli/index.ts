import type { MethodCommands } from '../../../cli/methodCommands';
import { lastTeacherStep } from '../../../run/teacher';
import { buildReadyTeacher } from './readyTeacher';

export default {
  columns: (spec) =>
    lastTeacherStep(spec)
      ? [{ head: 'teacher cascade', cell: ({ teacher }) => teacher?.success.toFixed(3) ?? '' }]
      : [],
  buildTeacher: buildReadyTeacher,
} satisfies MethodCommands;
