import { useMemo } from "preact/hooks";
import type { Relation } from "../api/types";
import { compact } from "../format";
import { keyOf, labelOf } from "../relations";
import { Diagram, type Edge } from "../ui/diagram";
import { Icon, kindIcons } from "../ui/icon";
import type { Relationship } from "./relationships";

const maxColumns = 8;
const maxLabel = 24;

interface Props {
  relations: Relation[];
  relationships: Relationship[];
  chosen?: Relation;
  onChoose: (relation: Relation) => void;
}

export function SchemaDiagram({ relations, relationships, chosen, onChoose }: Props) {
  const edges = useMemo(() => {
    const places = new Map(relations.map((relation, i) => [keyOf(relation), i]));
    return relationships.flatMap(({ kind, fromColumns, ...ends }): Edge[] => {
      const [from, to] = [places.get(keyOf(ends.from)), places.get(keyOf(ends.to))];
      const label = fromColumns.length > maxLabel ? `${fromColumns.slice(0, maxLabel)}…` : fromColumns;
      return from === undefined || to === undefined ? [] : [{ from, to, label, class: `by-${kind}` }];
    });
  }, [relations, relationships]);
  const boxes = relations.map((r) => <TableBox key={keyOf(r)} relation={r} chosen={r === chosen} onChoose={() => onChoose(r)} />);
  return <Diagram label="Diagram of the tables" shape="graph" boxes={boxes} edges={edges} />;
}

function TableBox({ relation, chosen, onChoose }: { relation: Relation; chosen: boolean; onChoose: () => void }) {
  const foreign = new Set(relation.foreignKeys.flatMap((key) => key.columns));
  const hidden = relation.columns.length - maxColumns;
  return (
    <button class="entity card" aria-label={`${labelOf(relation)}, ${relation.kind}`} aria-pressed={chosen} onClick={onChoose}>
      <span class="line title">
        <Icon name={kindIcons[relation.kind]} />
        <strong class="clip">{labelOf(relation)}</strong>
        {relation.rows !== undefined && <small>{compact(relation.rows)}</small>}
      </span>
      {relation.columns.slice(0, maxColumns).map((column) => (
        <span key={column.name} class="line">
          <span class="clip">{column.name}</span>
          {column.key && <Icon name="key" />}
          {foreign.has(column.name) && <Icon name="link" />}
          <small class="clip">{column.type}</small>
        </span>
      ))}
      {hidden > 0 && <span class="line muted">and {hidden} more</span>}
    </button>
  );
}
