import type { Rollout, Workflow } from '../../../rollout/workflow';
import { advised, citing, type Tip } from './prompts';
import { withoutCitations } from './replies';

/**
 * `workflow` with a playbook shown to the roles that would otherwise be trained. With `cites`, the role that answers
 * sees it too, and says which lines were used.
 */
export function guided(workflow: Workflow, tips: readonly Tip[], cites: boolean): Workflow {
  if (tips.length === 0) return workflow;
  const askWith =
    ({ ask }: Rollout): Rollout['ask'] =>
    async (role, path, prompt, state) => {
      if (cites && role === workflow.answeringRole) {
        const turn = await ask(role, path, advised(tips, citing(prompt)), state);
        return { ...turn, text: withoutCitations(turn.text) };
      }
      return ask(role, path, workflow.trainedRoles.includes(role) ? advised(tips, prompt) : prompt, state);
    };
  return { ...workflow, run: (rollout) => workflow.run({ ...rollout, ask: askWith(rollout) }) };
}
