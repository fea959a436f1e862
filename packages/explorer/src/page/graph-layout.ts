import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel, type Point } from '@dagrejs/dagre';
import type { Label } from '../model.js';

/** Layout takes far more than linear time, and a larger drawing could not be read anyway. */
const MAX_BLOCKS = 60;
const MAX_SHOWN_NAME = 20;
const CHARACTER_WIDTH = 6.7;
/** Besides the name: padding, and the count of lines. */
const SPARE_CHARACTERS = 6;
const NODE_HEIGHT = 22;
const GAP = 22;
const LOOP_WIDTH = 16;
const LOOP_HEIGHT = 12;

/** Its point is its centre. */
export interface Box extends Point {
  readonly name: string;
  readonly text: string;
  readonly width: number;
  readonly height: number;
  /** Some of its successors are not drawn. */
  readonly isCut: boolean;
}

export interface Arrow {
  readonly points: readonly Point[];
  readonly goesBack: boolean;
}

export interface Drawing {
  readonly width: number;
  readonly height: number;
  readonly nodes: readonly Box[];
  readonly edges: readonly Arrow[];
}

/** All the blocks if they are few, and else those within the fewest edges of one, whichever way the edges point. */
export function blocksAround(labels: readonly Label[], centre: string): Label[] {
  if (labels.length <= MAX_BLOCKS) return [...labels];
  const neighbours = new Map(labels.map(({ name, successors }) => [name, [...successors]]));
  for (const { name, successors } of labels) for (const each of successors) neighbours.get(each)?.push(name);
  const near = new Set([centre]);
  for (const name of near)
    for (const each of neighbours.get(name) ?? []) if (near.size < MAX_BLOCKS) near.add(each);
  return labels.filter(({ name }) => near.has(name));
}

function shortened(name: string): string {
  return name.length > MAX_SHOWN_NAME ? `${name.slice(0, MAX_SHOWN_NAME - 1)}…` : name;
}

function widthOf({ shown }: Label): number {
  return (shortened(shown).length + SPARE_CHARACTERS) * CHARACTER_WIDTH;
}

/** dagre's own route from a block to itself does not touch the block. This one fits in the gap between two. */
function loopBeside({ x, y, width }: Box): Arrow {
  const [near, far] = [x + width / 2, x + width / 2 + LOOP_WIDTH];
  const [top, bottom] = [y - LOOP_HEIGHT / 2, y + LOOP_HEIGHT / 2];
  const points = [
    { x: near, y: bottom },
    { x: far, y: bottom },
    { x: far, y: top },
    { x: (near + far) / 2, y: top },
    { x: near, y: top },
  ];
  return { points, goesBack: true };
}

function placed(labels: readonly Label[]): Graph<GraphLabel, NodeLabel, EdgeLabel> {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ nodesep: GAP, edgesep: GAP, ranksep: GAP, marginx: GAP, marginy: GAP / 2 });
  for (const label of labels) graph.setNode(label.name, { width: widthOf(label), height: NODE_HEIGHT });
  for (const { name, successors } of labels)
    for (const each of successors) if (each !== name && graph.hasNode(each)) graph.setEdge(name, each, {});
  layout(graph);
  return graph;
}

export function layOut(labels: readonly Label[]): Drawing {
  const graph = placed(labels);
  const nodes = labels.map(({ name, shown, successors }): Box => {
    const { x = 0, y = 0, width, height } = graph.node(name);
    const isCut = !successors.every((each) => graph.hasNode(each));
    return { name, text: shortened(shown), x, y, width, height, isCut };
  });
  const edges = graph.edges().map((edge): Arrow => {
    const [from, to] = [edge.v, edge.w].map((name) => graph.node(name).y ?? 0);
    return { points: graph.edge(edge).points ?? [], goesBack: to <= from };
  });
  const loops = nodes.filter(({ name }, place) => labels[place].successors.includes(name)).map(loopBeside);
  const { width = 0, height = 0 } = graph.graph();
  return { width, height, nodes, edges: [...edges, ...loops] };
}
