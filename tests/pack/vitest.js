// As much of Vitest as the kernel tests use, on Node's own runner. Vitest itself needs Vite, which would not fit.
import { after, before, describe as suite, it } from 'node:test';
import { format } from 'node:util';
import { JestAsymmetricMatchers, JestChaiExpect, JestExtend } from '@vitest/expect';
import * as chai from 'chai';

for (const plugin of [JestExtend, JestChaiExpect, JestAsymmetricMatchers]) chai.use(plugin);

export const { expect } = chai;
expect.unreachable = expect.fail;
export { after as afterAll, before as beforeAll };

let running;
export const onTestFinished = (cleanUp) => running.after(cleanUp);

export const describe = (name, ...rest) => suite(name, rest.at(-1));

export const test = (name, ...rest) => it(name, (context) => ((running = context), rest.at(-1)()));

test.each =
  (cases) =>
  (name, ...rest) => {
    for (const operands of cases.map((each) => (Array.isArray(each) ? each : [each]))) {
      const shown = operands.slice(0, name.match(/%\w/g)?.length ?? 0);
      test(format(name, ...shown), () => rest.at(-1)(...operands));
    }
  };
