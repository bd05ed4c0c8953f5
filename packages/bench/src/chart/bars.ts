/** One comparison's bar. */
export interface Bar {
  readonly label: string;
  readonly ratio: number;
}

const [WIDTH, LEFT, RIGHT, TOP, ROW] = [720, 340, 55, 68, 24];

function escaped(content: string): string {
  return content.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function text(x: number, y: number, content: string, attributes = ""): string {
  return `<text x="${x.toFixed(1)}" y="${y}" ${attributes}>${escaped(content)}</text>`;
}

/** An SVG bar chart of speed-ups, with a line where the peer stands. */
export function drawChart(title: string, subtitle: string, peer: string, bars: readonly Bar[]): string {
  const unit = (WIDTH - LEFT - RIGHT) / Math.max(1, ...bars.map(({ ratio }) => ratio));
  const bottom = TOP + bars.length * ROW;
  const rows = bars.flatMap(({ label, ratio }, i) => {
    const y = TOP + i * ROW;
    return [
      text(LEFT - 10, y + 14, label, 'text-anchor="end"'),
      `<rect x="${LEFT}" y="${y + 1}" width="${(ratio * unit).toFixed(1)}" height="18" rx="2" fill="#2f7ed8"/>`,
      text(LEFT + ratio * unit + 6, y + 14, `${ratio.toFixed(2)}x`),
    ];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 32}" width="${WIDTH}" font-family="sans-serif" font-size="13" fill="#222">`,
    `<title>${escaped(title)}</title>`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    text(16, 28, title, 'font-size="17" font-weight="bold"'),
    text(16, 48, subtitle, 'fill="#666"'),
    ...rows,
    `<path d="M${(LEFT + unit).toFixed(1)} ${TOP - 4}V${bottom + 4}" stroke="#222" stroke-dasharray="4 3"/>`,
    text(LEFT + unit, bottom + 20, peer, 'text-anchor="middle"'),
    "</svg>\n",
  ].join("\n");
}
