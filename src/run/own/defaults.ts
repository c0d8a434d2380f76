/** The settings that suit the user's own problem, on top of a pretrained model's. */
import { CORE_SETTINGS, MOST_HELD_OUT } from '../coreSettings';
import { methodOf, trainsWeights } from '../registry';
import { hasEnvironment, hasTools, pluginHas, type Problem, type RecipeName, type Settings } from '../spec';

const MOST_TURNS = 4;
const RL_STEPS = 12;
/** A warm-up has a demonstration for each task of the file, within these limits on its steps. */
const [FEWEST_STEPS, MOST_STEPS] = [10, 100];

/** A reply is one short action, or a sub-goal. */
const FOR_ENVIRONMENTS: Partial<Settings> = { 'rollout.maxTokens': 40, 'eval.greedy': true };

/** Passages and code are longer than the built-in worlds' facts. */
function forTools({ tools = [], mcpTools }: Problem): Partial<Settings> {
  const writesMore = !!mcpTools || tools.includes('javascript') || tools.includes('python');
  return {
    // At 1, a small model's queries have little to do with the question.
    'rollout.temperature': 0.7,
    'rollout.maxTurns': 2,
    'rollout.maxTokens': writesMore ? 96 : 40,
    'rollout.contextTokens': 768,
    'rollout.summaryTokens': 96,
  };
}

/** For questions that name the documents which answer them. */
function forResearch(hops: number): Partial<Settings> {
  return {
    'rollout.temperature': 1,
    'rollout.maxTurns': Math.min(MOST_TURNS, hops + 1),
    'rollout.spans': true,
    // There is room for one page and not for two, so whatever needs a second page is compacted.
    'rollout.contextTokens': 330,
    'rollout.summaryTokens': 80,
    'tools.search': 'pages',
    'tools.passages': 1,
    'tools.resultTokens': 208,
    'reward.evidence': 0.5,
    // Reading is learnt from a few hundred answers, in one pass.
    'warmup.learningRate': 2e-3,
  };
}

/** `given` is what the user has set. It is read here, and is for the caller to put on top. */
export function defaultsFor(
  problem: Problem,
  recipe: RecipeName,
  given: Partial<Settings> = {},
): Partial<Settings> {
  const { questions = [], documents, demonstrations } = problem;
  const named = questions.filter(({ supporting }) => supporting?.length);
  const hops = named.reduce((most, { supporting }) => Math.max(most, supporting!.length), 0);
  const suited = {
    ...(hasEnvironment(problem) && FOR_ENVIRONMENTS),
    ...(hasTools(problem) && forTools(problem)),
    ...(documents && hops > 0 && forResearch(hops)),
  };
  if (!trainsWeights({ recipe }))
    return { ...suited, ...(suited['rollout.spans'] && { 'reward.evidence': 0 }) };

  const hasTutor = !pluginHas(problem, 'workflow') && (documents || !hasTools(problem));
  const shown = demonstrations?.length ?? (hasTutor ? named.filter(({ isHeldOut }) => !isHeldOut).length : 0);
  if (shown === 0) return suited;
  const steps = Math.ceil(shown / (given['warmup.tasks'] ?? CORE_SETTINGS['warmup.tasks'].default));
  const warmUp = given['warmup.steps'] ?? Math.max(FEWEST_STEPS, Math.min(MOST_STEPS, steps));
  return {
    ...suited,
    'warmup.steps': warmUp,
    // A method with stages of its own knows how long those are.
    ...(!methodOf({ recipe }).stages && { steps: warmUp + RL_STEPS }),
    ...(demonstrations && { 'warmup.source': 'file' }),
    ...(named.length > 0 && {
      'eval.greedy': true,
      'eval.runs': 1,
      'eval.every': 100,
      'eval.finalTasks': MOST_HELD_OUT,
    }),
  };
}
