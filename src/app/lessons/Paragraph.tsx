import type { ReactNode } from 'react';
import { wordsOf } from '../../lessons/glossary';
import { Term } from '../ui/Term';

export function Paragraph({ children }: { children: string }): ReactNode {
  return (
    <p>
      {wordsOf(children).map(({ text, term, isStressed }, index) => {
        if (!term) return isStressed ? <b key={index}>{text}</b> : text;
        return (
          <Term key={index} name={term}>
            {text}
          </Term>
        );
      })}
    </p>
  );
}
