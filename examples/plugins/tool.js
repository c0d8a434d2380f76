// @ts-check
// A tool that counts the days between two dates, which a language model does badly by itself.
const DAY_MS = 24 * 60 * 60 * 1000;

/** @type {import('tessera/plugin').Plugin} */
export default {
  tools: [
    {
      name: 'days',
      description: 'Counts the days between two dates, such as 2024-02-01 to 2024-03-01.',
      run(input) {
        const times = (input.match(/\d{4}-\d\d-\d\d/g) ?? []).map((date) => Date.parse(date));
        // The model reads this message, so it says how to do better.
        if (times.length !== 2 || times.some(Number.isNaN)) throw new Error('give two dates as YYYY-MM-DD');
        return String(Math.abs(times[1] - times[0]) / DAY_MS);
      },
    },
  ],
};
