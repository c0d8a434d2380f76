import { Component, lazy, Suspense, type ComponentType, type ReactNode } from 'react';
import { messageOf } from '../../trace/refusal';

/** Puts what stands in for a part into the place that the part would have. */
type Frame = (content: ReactNode) => ReactNode;

/** Left to React, a part that fails would take the whole page with it, and the Runs button too. */
class Boundary extends Component<{ frame: Frame; children: ReactNode }, { failure?: string }> {
  override state: { failure?: string } = {};

  static getDerivedStateFromError(error: unknown): { failure: string } {
    return { failure: messageOf(error) };
  }

  override render(): ReactNode {
    const { frame, children } = this.props;
    if (this.state.failure === undefined) return <Suspense fallback={frame(null)}>{children}</Suspense>;
    return frame(
      <p className="callout error" role="alert">
        This part of Tessera did not load. Check the connection and reload, which goes back to your saved run.
        ({this.state.failure})
      </p>,
    );
  }
}

/** A component whose code is fetched when it is first shown, so that the first visit does without it. */
export function onDemand<Props extends object = object>(
  load: () => Promise<ComponentType<Props>>,
  frame: Frame = (content) => content,
): ComponentType<Props> {
  const Part = lazy(async () => ({ default: await load() }));
  return function OnDemand(props: Props): ReactNode {
    return (
      <Boundary frame={frame}>
        <Part {...props} />
      </Boundary>
    );
  };
}
