// @ts-check
// Retrieve, then read: one role writes a query, and another answers from what it found. It needs --documents.

/** @type {import('tessera/plugin').Plugin} */
export default {
  workflow: {
    roles: { searcher: 'trained', reader: 'trained' },
    async run({ question, ask, call }) {
      const query = await ask('searcher', `Copy the key words of this question: ${question}`);
      const found = await call('search', query);
      return ask('reader', `${found}\n\n${question}\nReply with the answer alone, in one or two words.`);
    },
  },
};
