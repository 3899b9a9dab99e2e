// Bars of speed ratios, on a logarithmic scale, to the left where the peer is faster.

const COLOURS = { Dexie: "#2563a8", SQLite: "#c9731c" };
const [WIDTH, EVEN_AT, PER_TENFOLD, BAR] = [860, 500, 120, 11];

const x = (ratio) => Math.round(EVEN_AT + PER_TENFOLD * Math.log10(ratio));
const text = (left, top, content, style = "") =>
  `<text x="${left}" y="${top}" ${style}>${content}</text>`;

export function chart(workload, groups, format) {
  const marks = [
    text(
      10,
      22,
      `A peer's time divided by logkeel's, on ${workload}`,
      'font-size="14" font-weight="bold"',
    ),
  ];
  for (const [index, [peer, colour]] of Object.entries(COLOURS).entries())
    marks.push(text(700 + 70 * index, 22, `■ ${peer}`, `fill="${colour}"`));
  let y = 50;
  for (const { heading, rows } of groups) {
    marks.push(text(10, (y += 14), heading, 'font-weight="bold"'));
    y += 6;
    for (const { title, bars } of rows) {
      marks.push(text(20, y + (BAR * bars.length) / 2 + 4, title));
      for (const { peer, ratio } of bars) {
        const [left, right] = [Math.min(x(ratio), EVEN_AT), Math.max(x(ratio), EVEN_AT)];
        marks.push(
          `<rect x="${left}" y="${y}" width="${right - left + 1}" height="${BAR - 1}" fill="${COLOURS[peer]}"/>`,
        );
        marks.push(text(right + 5, y + BAR - 2, `${format(ratio)}×`, 'font-size="10"'));
        y += BAR;
      }
      y += 6;
    }
  }
  const scale = [0.1, 1, 10, 100].flatMap((ratio) => [
    `<path d="M${x(ratio)} 50V${y}" stroke="${ratio === 1 ? "#222" : "#ddd"}"/>`,
    text(x(ratio), 45, `${ratio}×`, 'text-anchor="middle"'),
  ]);
  const size = `viewBox="0 0 ${WIDTH} ${y + 8}" font-family="sans-serif" font-size="12" fill="#222"`;
  const paper = '<rect width="100%" height="100%" fill="#fff"/>';
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size}>`,
    paper,
    ...scale,
    ...marks,
    "</svg>\n",
  ].join("\n");
}
