import type { Name, Relation } from "../api/types";
import { useConsole } from "../context";
import { counted } from "../format";
import { keyOf, labelOf, previewOf } from "../relations";
import { Icon, IconButton } from "../ui/icon";
import type { Relationship } from "./relationships";

interface Props {
  relation: Relation;
  relationships: Relationship[];
  onChoose: (name?: Name) => void;
}

const verbs = { key: ["Refers to", "Referred to by"], link: ["Joined to", "Joined from"], view: ["Reads", "Read by"] };

/** All about one relation, with the diagram's lines in words. */
export function Details({ relation, relationships, onChoose }: Props) {
  const { run } = useConsole();
  const own = keyOf(relation);
  const related = relationships.filter(({ from, to }) => keyOf(from) === own || keyOf(to) === own);
  return (
    <aside class="panel" aria-label="About the table">
      <div class="line">
        <h3>{labelOf(relation)}</h3>
        <IconButton icon="close" label="Close the details" onClick={() => onChoose()} />
      </div>
      <p class="muted">
        A {relation.temporary && "temporary "}
        {relation.kind}
        {relation.rows !== undefined && ` of ${counted(relation.rows, "row")}`}
        {!relation.readable && ", which you may not read"}
      </p>
      {relation.readable && (
        <button onClick={() => run(previewOf(relation))}>
          <Icon name="run" />
          Show rows
        </button>
      )}
      <h2>Columns</h2>
      <dl>
        {relation.columns.map((column) => (
          <>
            <dt class="name">
              {column.name} {column.key && <Icon name="key" label="primary key" />}
            </dt>
            <dd class="muted">
              {column.type}
              {column.notNull && !column.key && ", not null"}
            </dd>
          </>
        ))}
      </dl>
      {related.length > 0 && <h2>Relationships</h2>}
      {related.map((each, i) => {
        const outward = keyOf(each.from) === own;
        const other = outward ? each.to : each.from;
        return (
          <p key={i}>
            {verbs[each.kind][outward ? 0 : 1]}{" "}
            <button class="link" onClick={() => onChoose(other)}>
              {labelOf(other)}
            </button>{" "}
            {each.fromColumns && (
              <span class="muted">
                ({each.fromColumns} → {each.toColumns})
              </span>
            )}
          </p>
        );
      })}
      {relation.definition && (
        <>
          <h2>Definition</h2>
          <pre class="code">{relation.definition}</pre>
        </>
      )}
    </aside>
  );
}
