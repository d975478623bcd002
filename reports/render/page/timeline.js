// A fault case's events, a lane for each process. They are spaced by order, since a wait lasts 1,000 times a step.

/** @typedef {{time: number, event: string, process?: number, generation?: number, step?: number, rank?: number, route?: string, fault?: string}} FaultEvent */

const MOST_EVENTS = 2000, LONG_WAIT = 0.05; // in seconds
/** @type {Record<string, [mark: string, colour: string]>} */
const MARKS = {
  completed: ['•', 'pass'], finished: ['■', 'pass'], joined: ['◆', 'accent'], ready: ['◇', 'accent'], fault: ['▼', 'fail'],
  lost: ['×', 'fail'], killed: ['×', 'fail'], expelled: ['×', 'fail'], crashed: ['×', 'fail'],
};
const LEGEND = ['◆ joins, with its rank', '• completes a step', '▼ fault', '× gone', '! interrupted or refused', '◇ ready to recover', '■ done'];

/** @param {{id: string, history: FaultEvent[]}} data */
function drawTimeline({ id, history }) {
  const events = history.slice(0, MOST_EVENTS), left = 76, top = 30, lane = 22, step = 12;
  const processes = [...new Set(events.flatMap((event) => event.process ?? []))].sort((a, b) => a - b);
  const bottom = top + processes.length * lane, marks = svg('g'), lanes = svg('g');
  /** @type {Map<number, {from: number, to: number}>} */
  const lives = new Map();
  /** @type {Set<number | undefined>} Who has a mark in the current column. */
  const taken = new Set();
  let x = left, before = events[0];

  for (const event of events) {
    const wait = event.time - before.time, [mark, colour] = MARKS[event.event] ?? ['!', 'known'];
    if (event.event === 'go') continue;
    if (taken.has(event.process) || event.event !== before.event || event.step !== before.step || wait > LONG_WAIT) {
      x += step;
      taken.clear();
    }
    if (wait > LONG_WAIT) {
      lanes.append(svg('rect', { x, y: top, width: 40, height: bottom - top, fill: 'var(--shade)' }), words(x + 20, bottom + 9, `${wait.toFixed(2)} s`));
      x += 40 + step;
    }
    taken.add(event.process);
    before = event;
    const title = svg('title', {}, JSON.stringify(event));
    if (event.process === undefined) {
      const name = event.event === 'view' ? `generation ${event.generation}` : event.event;
      marks.append(svg('g', {}, title, stroke(x, top - 14, x, bottom, { stroke: 'var(--accent)' }),
        words(x + 3, top - 8 - 12 * ((event.generation ?? 0) % 2), name, { 'text-anchor': 'start' })));
      continue;
    }
    lives.set(event.process, { from: lives.get(event.process)?.from ?? x, to: x });
    const y = top + (processes.indexOf(event.process) + 0.5) * lane;
    marks.append(svg('g', {}, title, words(x, y, mark, { style: `fill: var(--${colour}); font-size: ${mark === '×' ? 20 : 13}px; font-weight: 700` })));
    if (event.event === 'joined') marks.append(words(x + 8, y - 7, event.rank ?? '', { style: 'font-size: 9px' }));
  }
  processes.forEach((process, row) => {
    const y = top + (row + 0.5) * lane, life = lives.get(process) ?? { from: left, to: left };
    lanes.append(words(0, y, `process ${process}`, { 'text-anchor': 'start' }), stroke(life.from, y, life.to, y, { stroke: 'var(--rule)', 'stroke-width': 2 }));
  });
  return [html('code', {}, id), caption(LEGEND.join('\u2003')), fill(canvas(x + 90, bottom + 18, 'The events of each process'), {}, [lanes, marks])];
}
