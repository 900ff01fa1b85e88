import { LiveViews } from "./live";
import { Subscriptions } from "./subscriptions";

export function StreamsPage() {
  return (
    <div class="page">
      <Subscriptions />
      <LiveViews />
    </div>
  );
}
