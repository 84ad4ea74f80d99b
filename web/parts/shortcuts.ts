import { useHotkeys } from '@mantine/hooks';

/** Keys for the page. They rest while a dialog or a menu is open, and while a field has the focus. */
export function useShortcuts(shortcuts: Record<string, () => void>): void {
  useHotkeys(
    Object.entries(shortcuts).map(([key, act]) => [
      key,
      (event) => {
        if (document.querySelector('[role=dialog], [role=menu]')) return;
        event.preventDefault();
        act();
      },
      { preventDefault: false },
    ]),
  );
}
