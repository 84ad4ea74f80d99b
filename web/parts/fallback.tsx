import { Component, type ReactNode } from 'react';

interface Props {
  show: (error: Error) => ReactNode;
  children: ReactNode;
}

/** Shows something else when its children cannot be drawn, so that the rest of the page stays usable. */
export class Fallback extends Component<Props, { error: Error | null }> {
  state = { error: null };

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  render(): ReactNode {
    return this.state.error ? this.props.show(this.state.error) : this.props.children;
  }
}
