import {
  autoUpdate,
  flip,
  FloatingPortal,
  offset,
  safePolygon,
  shift,
  useClick,
  useDismiss,
  useFloating,
  useFocus,
  useHover,
  useInteractions,
  useRole,
} from '@floating-ui/react';
import { useState, type ReactNode } from 'react';
import { GLOSSARY, isTerm, termsIn } from '../../lessons/glossary';

/** Its meaning opens on hover, on focus and on a tap. */
export function Explained({
  name,
  meaning,
  children = name,
}: {
  name: string;
  meaning: ReactNode;
  children?: ReactNode;
}): ReactNode {
  const [open, onOpenChange] = useState(false);
  const {
    refs: { setReference, setFloating },
    floatingStyles,
    context,
  } = useFloating({
    open,
    onOpenChange,
    strategy: 'fixed',
    middleware: [offset(6), flip(), shift({ padding: 8 })],
    whileElementsMounted: autoUpdate,
  });
  const { getReferenceProps, getFloatingProps } = useInteractions([
    useHover(context, { handleClose: safePolygon(), mouseOnly: true }),
    useFocus(context),
    useClick(context, { ignoreMouse: true, keyboardHandlers: false }),
    useDismiss(context),
    useRole(context, { role: 'tooltip' }),
  ]);
  return (
    <>
      <dfn className="term" tabIndex={0} ref={setReference} {...getReferenceProps()}>
        {children}
      </dfn>
      {open && (
        <FloatingPortal>
          <div className="definition" ref={setFloating} style={floatingStyles} {...getFloatingProps()}>
            <b>{name}</b> {meaning}
          </div>
        </FloatingPortal>
      )}
    </>
  );
}

/** One that the glossary lacks is plain text. */
export function Term({ name, children = name }: { name: string; children?: ReactNode }): ReactNode {
  if (!isTerm(name)) return children;
  return (
    <Explained name={name} meaning={GLOSSARY[name]}>
      {children}
    </Explained>
  );
}

/** Plain text, in which the glossary's terms explain themselves. */
export function WithTerms({ children }: { children: string }): ReactNode {
  return termsIn(children).map(({ text, term }, index) =>
    term ? (
      <Term key={index} name={term}>
        {text}
      </Term>
    ) : (
      text
    ),
  );
}
