/** Whether each task fits the model's context. One that does not would stop the run at the step that draws it. */
import type { TextModel } from '../../models/model';
import { longestSession } from '../../rollout/rehearsal';
import { Refusal } from '../../trace/refusal';
import { worldFor } from '../checks';
import { agentSettings } from '../policyMethod';
import { isAllOnServer, servedRolesOf, workflowFor } from '../roles';
import type { RunSpec } from '../spec';

/** No character takes more, in UTF-8 or in tokens. */
const MOST_TOKENS_A_CHARACTER = 3;
/** No token is this long. */
const LONGEST_TOKEN = 256;

/** The tokens that are left for a question in the longest prompt that the workflow can make. */
async function roomIn(model: TextModel, spec: RunSpec): Promise<number> {
  const agent = {
    model,
    world: worldFor(spec, model),
    workflow: workflowFor(spec),
    ...agentSettings(spec.settings),
  };
  const { contextLength } = model.config;
  const task = { id: '', question: '?', answer: '' };
  // Where the longest rollout fills the context whatever is asked, the shortest has to do.
  for (const limits of [{}, { maxTurns: 1, maxTokens: 1, thinkingTokens: 0 }]) {
    const limited = { ...agent, ...limits };
    const longest = await longestSession(limited, [task], servedRolesOf(spec));
    if (longest < contextLength) return contextLength - longest + limited.maxTokens;
  }
  return contextLength - 1;
}

export async function checkTasksFit(
  model: TextModel,
  spec: RunSpec,
  placeOf = (at: number): string => `task ${at + 1}`,
): Promise<void> {
  if (!spec.questions || isAllOnServer(spec)) return;
  const room = await roomIn(model, spec);
  const at = spec.questions.findIndex(
    ({ question }) =>
      MOST_TOKENS_A_CHARACTER * question.length > room &&
      model.tokenizer.encodePlain(question.slice(0, LONGEST_TOKEN * room)).length > room,
  );
  if (at < 0) return;
  throw new Refusal(
    `${placeOf(at)}: its question is too long. The model's context of ${model.config.contextLength} tokens has room ` +
      `for ${room} beside the rest of the prompt. Shorten it, or choose a model with a longer context.`,
  );
}
