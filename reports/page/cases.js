// The map of cases, its filters, and the list below it.

/** reports/html.c has the same list, and writes the rows. */
const FACETS = ['verdict', 'job', 'scenario', 'collective', 'type', 'op', 'form', 'algorithm'];
const FIRST_FACET = 4, PAGE = 50;
const WORST_FIRST = ['fail', 'known', 'pass', 'skip'];
/** @type {Record<string, string>} So that colour is not the only sign. */
const SIGNS = { fail: '×', known: '!', pass: '', skip: '–' };
const SIZES = ['0 B', 'to 64 B', 'to 1 KiB', 'to 16 KiB', 'to 256 KiB', 'to 4 MiB', 'to 64 MiB', 'larger'];

/** @typedef {{id: string, group: number, blocks?: Block[], traits: Record<string, string>}} Case */

/** @param {{rows: any[][], words: Record<string, number>}} data @returns {Case[]} */
function readCases({ rows, words }) {
  /** @type {string[]} */
  const texts = [];
  for (const [text, number] of Object.entries(words)) texts[number] = text;
  return rows.map((row) => {
    const size = row[2] ? Math.min(Math.max(Math.ceil((Math.log2(row[2]) - 2) / 4), 1), SIZES.length - 1) : 0;
    /** @type {Record<string, string>} */
    const traits = { np: row[1] ? String(row[1]) : '', size: SIZES[size] };
    for (let i = 0; i < FACETS.length; i++) traits[FACETS[i]] = texts[row[FIRST_FACET + i]];
    traits.collective ||= traits.scenario;
    return { id: row[0], group: row[3], blocks: row[FIRST_FACET + FACETS.length], traits };
  });
}

/** @param {Case[]} cases @param {string} trait */
function valuesOf(cases, trait) {
  const values = new Set();
  for (const one of cases) values.add(one.traits[trait]);
  return trait === 'size' ? SIZES.filter((size) => values.has(size)) : [...values].sort(new Intl.Collator('en', { numeric: true }).compare);
}

/** @param {Block} block */
function showBlock(block) {
  return block.figure ? html('figure', {}, ...drawFigure(block))
    : html('div', { class: 'line' }, html('b', {}, block.label ?? ''), html(block.code ? 'code' : 'span', {}, block.text ?? ''));
}

/** @param {Case} one */
function showCase(one) {
  const name = [html('span', { class: `badge ${one.traits.verdict}` }, one.traits.verdict), html('code', {}, one.id)];
  if (one.group < 0) return html('div', {}, ...name);
  const entry = html('details', {}, html('summary', {}, ...name));
  const finding = document.querySelector(`[data-group="${one.group}"] summary`)?.textContent ?? '';
  entry.addEventListener('toggle', () => entry.append(...(one.blocks ?? [{ label: 'one of', text: finding }]).map(showBlock)), { once: true });
  return entry;
}

class CaseView {
  /** @param {Element} place @param {Case[]} cases */
  constructor(place, cases) {
    this.cases = cases;
    /** @type {Map<string, HTMLSelectElement>} */
    this.selects = new Map();
    this.search = html('input', { type: 'search', placeholder: 'part of an id', 'aria-label': 'part of an id' });
    this.results = html('div');
    this.group = -1;

    for (const trait of [...FACETS, 'np', 'size']) {
      const values = valuesOf(cases, trait).filter(Boolean);
      this.selects.set(trait, html('select', { name: trait, 'aria-label': trait, ...(values.length > 1 ? {} : { hidden: '' }) },
        html('option', { value: '' }, `any ${trait}`), ...values.map((value) => html('option', { value }, value))));
    }
    const clear = html('button', {}, 'Clear'), filters = html('div', { class: 'filters' }, ...this.selects.values(), this.search, clear);
    clear.addEventListener('click', () => this.showGroup(-1));
    filters.addEventListener('input', () => this.show());
    place.append(filters, this.results);
    this.show();
  }

  /**
   * Drops the filters.
   * @param {number} group or -1 for all
   */
  showGroup(group) {
    for (const control of [...this.selects.values(), this.search]) control.value = '';
    this.group = group;
    this.show();
  }

  show() {
    const wanted = [...this.selects].map(([trait, select]) => [trait, select.value]).filter(([, value]) => value);
    const part = this.search.value.trim();
    const chosen = this.cases.filter((one) => (this.group < 0 || one.group === this.group) && one.id.includes(part) &&
      wanted.every(([trait, value]) => one.traits[trait] === value));
    this.results.replaceChildren(html('div', { class: 'gallery' }, this.map(chosen, 'type'), this.map(chosen, 'size')),
      html('p', { class: 'hint' }, 'A square shows its worst verdict: × failed, ! known defect, green passed, – skipped. Click one for its cases.'),
      html('h3', { id: 'shown' }, counted(chosen.length, 'case') + (this.group < 0 ? '' : ' of one finding')), this.list(chosen));
  }

  /**
   * Collectives down, and the trait across.
   * @param {Case[]} cases @param {string} trait
   */
  map(cases, trait) {
    /** @type {Map<string, Map<string, Record<string, number>>>} */
    const rows = new Map();
    for (const { traits } of cases) {
      const row = rows.get(traits.collective) ?? new Map(), counts = row.get(traits[trait]) ?? {};
      counts[traits.verdict] = (counts[traits.verdict] ?? 0) + 1;
      rows.set(traits.collective, row.set(traits[trait], counts));
    }
    const columns = valuesOf(cases, trait);
    return html('div', { class: 'scroll' }, html('table', { class: 'map' },
      html('tr', {}, html('td'), ...columns.map((value) => html('th', { scope: 'col' }, html('span', {}, value || 'none')))),
      ...[...rows.keys()].sort().map((collective) => html('tr', {}, html('th', { scope: 'row' }, collective),
        ...columns.map((value) => html('td', {}, this.square({ collective, [trait]: value }, rows.get(collective)?.get(value))))))));
  }

  /** @param {Record<string, string>} traits @param {Record<string, number> | undefined} counts */
  square(traits, counts) {
    if (!counts) return '';
    const verdicts = WORST_FIRST.filter((verdict) => counts[verdict]);
    const title = `${Object.values(traits).join(' ')}: ${verdicts.map((verdict) => `${counts[verdict]} ${verdict}`).join(', ')}`;
    const button = html('button', { class: verdicts[0], title, 'aria-label': title }, SIGNS[verdicts[0]]);
    button.addEventListener('click', () => {
      for (const [trait, select] of this.selects) select.value = traits[trait] ?? select.value;
      this.show();
    });
    return button;
  }

  /** @param {Case[]} cases */
  list(cases) {
    const sorted = WORST_FIRST.flatMap((verdict) => cases.filter((one) => one.traits.verdict === verdict));
    const list = html('div', { class: 'list' }), more = html('button', {}, 'More');
    const extend = (/** @type {number} */ count) => {
      list.append(...sorted.slice(list.children.length, list.children.length + count).map(showCase));
      more.hidden = list.children.length === sorted.length;
    };
    more.addEventListener('click', () => extend(PAGE));
    extend(10);
    return html('div', {}, list, more);
  }
}
