// @ts-check
// A stockroom whose counts are drawn afresh for each task, so the model must look them up and cannot memorise them.
const PARTS = ['bolts', 'hinges', 'nails', 'rivets', 'screws', 'washers'];

/** @typedef {import('tessera/plugin').Task & { stock: Record<string, number> }} Order */

/** @type {import('tessera/plugin').World<Order>} */
const world = {
  task(random) {
    const below = (/** @type {number} */ limit) => Math.floor(limit * random());
    const stock = Object.fromEntries(PARTS.map((part) => [part, 10 + below(90)]));
    const part = PARTS[below(PARTS.length)];
    return {
      question: `How many ${part} are in stockroom ${1 + below(500)}?`,
      answers: [String(stock[part])],
      stock,
    };
  },
  tools: ({ stock }) => [
    {
      name: 'count',
      description: 'Says how many of a part are in the stockroom.',
      run(input) {
        const part = PARTS.find((each) => input.toLowerCase().includes(each));
        if (!part) throw new Error(`name one of: ${PARTS.join(', ')}`);
        return `${stock[part]} ${part}`;
      },
    },
  ],
};

/** @type {import('tessera/plugin').Plugin} */
export default { world };
