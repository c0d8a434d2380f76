import { pocketFiles, spaced, WORDS } from '../../../pocket/blueprint';
import { ReplyCurriculum } from '../../../pocket/curriculum';
import type { PocketPlan } from '../../../pocket/pretrain';
import { MANY_RELATIONS } from '../manyRelations';
import { playbookEpisode } from './demonstrator';
import { largeEpisode, SharedPlaybookCurriculum } from './large';

const PLAYBOOK_WORDS = [
  ...WORDS,
  ...['Used:', 'Review:', 'Critique:', 'Lessons:', 'Add:', 'Rewrite:', 'Drafts:', 'Merge:'],
  ...spaced(['Used:', 'Lesson:', 'right', 'wrong', 'helpful', 'harmful', 'not', 'none']),
];

const LARGE_WORDS = [...new Set([...PLAYBOOK_WORDS, ...spaced(MANY_RELATIONS)])];

export default {
  'pocket-playbook': {
    // A hundred lessons fit in one prompt, so that a naive batch is not beaten by the context alone.
    files: pocketFiles(PLAYBOOK_WORDS, {
      max_position_embeddings: 640,
      rope_theta: 1e6,
      tessera_pocket: 'pocket-playbook',
    }),
    steps: 7000,
    curriculum: (tokenizer) => new ReplyCurriculum(tokenizer, PLAYBOOK_WORDS, playbookEpisode),
  },
  'pocket-large-playbook': {
    // A full playbook, a hundred lessons and a reply with every line fit together.
    files: pocketFiles(LARGE_WORDS, {
      max_position_embeddings: 768,
      rope_theta: 1e6,
      tessera_pocket: 'pocket-large-playbook',
    }),
    steps: 7000,
    curriculum: (tokenizer) => new SharedPlaybookCurriculum(tokenizer, LARGE_WORDS, largeEpisode),
  },
} satisfies Record<string, PocketPlan>;
