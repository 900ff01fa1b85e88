/** Keeps a held Enter from acting again. A quick write ends before the key repeats. */
export function dropRepeat(event: KeyboardEvent): void {
  if (!event.repeat || event.key !== "Enter") return;
  event.preventDefault();
  event.stopPropagation();
}

/** Returns the handlers of a button that may write, for which a double click or a held key is one press. */
export const once = (act: () => void) => ({
  onClick(event: MouseEvent) {
    if (event.detail < 2) act();
  },
  onKeyDown: dropRepeat,
});
