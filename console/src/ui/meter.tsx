/** A bar that repeats a figure beside it. */
export function Meter({ share, tone = "" }: { share: number; tone?: string }) {
  return (
    <span class={`meter ${tone}`} aria-hidden="true">
      <span style={{ width: `${Math.min(share || 0, 1) * 100}%` }} />
    </span>
  );
}
