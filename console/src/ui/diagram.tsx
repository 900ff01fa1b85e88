import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { IconButton } from "./icon";
import { arrange, type Layout, type Link, type Shape } from "./layout";

export interface Edge extends Link {
  class?: string;
  thickness?: number;
}

interface Props {
  label: string;
  shape: Shape;
  boxes: ComponentChildren[];
  /** The diagram is laid out again when this list is another. */
  edges: Edge[];
}

const zoomStep = 1.25;
/** A diagram starts no smaller than this, so that it can be read. */
const legibleZoom = 0.8;
const scrollbarRoom = 18;

/** Boxes of ordinary HTML, which the keyboard reaches, with lines between them. */
export function Diagram({ label, shape, boxes, edges }: Props) {
  const viewport = useRef<HTMLDivElement>(null);
  const [layout, setLayout] = useState<Layout>();
  const [room, setRoom] = useState(Infinity);
  const [chosenZoom, setZoom] = useState<number>();
  const { width = 0, height = 0 } = layout ?? {};
  const zoom = chosenZoom ?? Math.max(Math.min(room / width, 1), legibleZoom);
  const placed = layout !== undefined;

  useLayoutEffect(() => {
    const view = viewport.current;
    if (!view) return;
    const sizes = [...view.querySelectorAll<HTMLElement>(".box")].map((box) => ({
      width: box.offsetWidth,
      height: box.offsetHeight,
    }));
    setLayout(arrange(sizes, edges, shape, view.clientWidth));
    const measure = () => setRoom(view.offsetWidth - scrollbarRoom);
    const resizing = new ResizeObserver(measure);
    measure();
    resizing.observe(view);
    return () => resizing.disconnect();
  }, [edges, shape]);

  useLayoutEffect(() => {
    if (shape === "tree") viewport.current?.querySelector(".box")?.scrollIntoView({ block: "nearest", inline: "center" });
  }, [placed, shape]);

  function fit() {
    const view = viewport.current;
    if (view && layout) setZoom(Math.min(view.clientWidth / layout.width, view.clientHeight / layout.height, 1));
  }

  function pan(event: PointerEvent) {
    const view = viewport.current;
    if (event.pointerType === "mouse" && view?.hasPointerCapture(event.pointerId))
      view.scrollBy(-event.movementX, -event.movementY);
  }

  function grab(event: PointerEvent) {
    const target = event.target as Element;
    if (target !== viewport.current && !target.closest(".box")) viewport.current?.setPointerCapture(event.pointerId);
  }

  return (
    <div class={`diagram ${shape}`}>
      <div ref={viewport} class="viewport" role="group" aria-label={label} tabIndex={0} onPointerDown={grab} onPointerMove={pan}>
        <div class="extent" style={{ width: `${width * zoom}px`, height: `${height * zoom}px` }}>
          <div class="canvas" style={{ transform: `scale(${zoom})` }}>
            <svg width={width} height={height} aria-hidden="true">
              <marker
                id="arrow"
                viewBox="0 0 8 8"
                refX="8"
                refY="4"
                markerWidth="8"
                markerHeight="8"
                markerUnits="userSpaceOnUse"
                orient="auto"
              >
                <path d="M0 0L8 4L0 8z" />
              </marker>
              {edges.map((edge, i) => (
                <path
                  key={i}
                  class={`edge ${edge.class ?? ""}`}
                  d={layout?.lines[i]?.path}
                  stroke-width={edge.thickness ?? 1.5}
                />
              ))}
              {edges.map((edge, i) => (
                <text key={i} {...layout?.lines[i]?.label}>
                  {edge.label}
                </text>
              ))}
            </svg>
            {boxes.map((box, i) => (
              <div
                key={i}
                class="box"
                style={{ left: `${layout?.corners[i]?.x ?? 0}px`, top: `${layout?.corners[i]?.y ?? 0}px` }}
              >
                {box}
              </div>
            ))}
          </div>
        </div>
      </div>
      <div class="zoom">
        <IconButton icon="minus" label="Zoom out" unavailable={zoom < 0.1} onClick={() => setZoom(zoom / zoomStep)} />
        <IconButton icon="plus" label="Zoom in" unavailable={zoom > 2} onClick={() => setZoom(zoom * zoomStep)} />
        <IconButton icon="fit" label="Fit to the window" onClick={fit} />
      </div>
    </div>
  );
}
