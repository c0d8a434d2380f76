// prettier-ignore
export const GLOSSARY = {
  advantage: 'How much better or worse a reply did than was to be expected. Training makes it more likely if this is above 0, and less likely if it is below.',
  compaction: 'Writing a summary when the context is full, and going on from that summary alone.',
  context: 'All the text that the model can read when it writes a reply. It has a fixed size.',
  credit: 'The advantage that each session gets from its rollout’s reward.',
  critic: 'A small network that learns to predict the reward still to come.',
  distillation: 'Training a student model on what a teacher model would have written.',
  effect: 'The change in the chance of success across one session. It is measured by playing on many times from just before it and just after it.',
  estimator: 'A rule that turns a group’s rewards into an advantage for each session.',
  executor: 'The role that turns the planner’s choice into a command, and runs it.',
  gain: 'How much more likely the right answer became across one session. It is the change in Φ, the mean log-probability of that answer’s tokens if it were due at that point.',
  generator: 'The role that writes the final answer from what was found. Its tiles are marked G.',
  group: 'Several rollouts of the same task, which are compared with each other.',
  'held-out': 'Tasks that are never trained on. Success on them is the honest score.',
  'learning rate': 'How far the weights move in one update.',
  planner: 'The role that decides what to look up next, and with which tool.',
  playbook: 'A list of tips at the top of the agent’s prompt.',
  reflection: 'What the model says it has learnt, after reading one rollout and its outcome.',
  reward: 'The score of a whole rollout. Here it is usually 1 for a right answer and 0 for a wrong one.',
  rollout: 'One attempt at a task, from the question to the answer.',
  session: 'One context of one role: a prompt, and what the model wrote in it. A tile on screen.',
  signal: 'A group has signal if some advantage in it is not 0. Only such groups teach anything.',
  step: 'One round of training: try some tasks, score the attempts, and update the model.',
  supervised: 'Trained to repeat recorded actions, whether they were good or not.',
  temperature: 'How much chance there is in the choice of each token. Near 0 the likeliest always wins.',
  token: 'A word or a piece of one. A model reads and writes one at a time.',
  verifier: 'The role that decides whether enough has been found to answer. Its tiles are marked V.',
};

export type Term = keyof typeof GLOSSARY;

export const isTerm = (word: string): word is Term => Object.hasOwn(GLOSSARY, word);

const ANY_TERM = new RegExp(`\\b((?:${Object.keys(GLOSSARY).join('|')})s?)\\b`, 'i');

/** Finds the first use of each term in plain text. */
export function termsIn(text: string): Words[] {
  const seen = new Set<string>();
  return text.split(ANY_TERM).map((piece, index): Words => {
    const term = [piece, piece.slice(0, -1)].map((word) => word.toLowerCase()).find(isTerm);
    return index % 2 && term && !seen.has(term) && seen.add(term) ? { text: piece, term } : { text: piece };
  });
}

export interface Words {
  text: string;
  term?: Term;
  isStressed?: boolean;
}

/** Splits a lesson's paragraph at its marks. Braces round anything but a term stay as they are. */
export function wordsOf(paragraph: string): Words[] {
  return paragraph
    .split(/(\{[^{}]+\}|\*[^*]+\*)/)
    .map((piece, index): Words => {
      if (index % 2 === 0) return { text: piece };
      const inner = piece.slice(1, -1);
      if (piece.startsWith('*')) return { text: inner, isStressed: true };
      const [term, text = term] = inner.split('|');
      return isTerm(term) ? { text, term } : { text: piece };
    })
    .filter(({ text }) => text);
}
