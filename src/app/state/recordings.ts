import type { RecordingName } from '../../run/lessons/names';
import { useRun } from './runStore';

export async function openRecording(recording: RecordingName): Promise<void> {
  useRun.setState({ recording });
}
