// @ts-check
// Partial credit for a right answer among other words. It falls as the reply grows, so listing guesses does not pay.

/** @param {string} text */
const wordsIn = (text) => text.toLowerCase().match(/[\p{L}\d]+/gu) ?? [];

/** @type {import('tessera/plugin').Plugin} */
export default {
  reward(reply, { answers }) {
    const given = wordsIn(reply);
    const scores = answers.map(wordsIn).map((wanted) => {
      const isThere = ` ${given.join(' ')} `.includes(` ${wanted.join(' ')} `);
      return isThere && wanted.length > 0 ? wanted.length / given.length : 0;
    });
    return Math.max(...scores);
  },
};
