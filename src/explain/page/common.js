// The report's data, and what every view needs. Text enters the page only as text nodes and attribute values.

const report = JSON.parse(document.getElementById('data').textContent);
const codeOf = new Map(report.code.map(code => [code.method, code]));

const ACTIVITIES = {
  optimized: 'Optimized code',
  inlined: 'Inlined into its caller',
  baseline: 'Baseline code',
  interpreter: 'Interpreter',
  native: 'Native methods',
  runtime: 'Runtime',
  collector: 'Garbage collector',
  compiler: 'Compilers',
};

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === 'tip') element.tip = value;
    else if (name === 'style') Object.assign(element.style, value);
    else if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child) element.append(child);
  }
  return element;
}

// h('p.note', {title: 'optional attributes'}, 'text', child, [children])
function h(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag || 'div');
  element.classList.add(...classes);
  return fill(element, children[0]?.constructor === Object ? children.shift() : {}, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

const sum = (items, amount = item => item) => items.reduce((total, item) => total + (amount(item) ?? 0), 0);
const most = (items, amount) => items.reduce((largest, item) => Math.max(largest, amount(item) ?? 0), 0);
const count = number => Math.round(number).toLocaleString('en-US');
const counted = (number, one, many = one + 's') => `${count(number)} ${number === 1 ? one : many}`;
const width = (part, whole) => `${Math.min(100, 100 * part / (whole || 1))}%`;

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function duration(ms) {
  if (ms >= 1000) return `${Number((ms / 1000).toFixed(ms >= 10000 ? 1 : 2))}\u00a0s`;
  return `${Number(ms.toFixed(ms >= 10 ? 0 : ms >= 1 ? 1 : 2))}\u00a0ms`;
}

function size(bytes) {
  const unit = Math.floor(Math.log2(Math.max(bytes, 1)) / 10);
  const amount = bytes / 1024 ** unit;
  return `${Number(amount.toFixed(amount < 10 ? 1 : 0))} ${['B', 'KB', 'MB', 'GB', 'TB', 'PB'][unit]}`;
}

function percent(part, whole = report.run.processor_ms) {
  const share = Math.min(100, 100 * part / (whole || 1));
  return share > 0 && share < 0.5 ? '<1%' : `${Math.round(share)}%`;
}

// Anonymous and generated classes have no name of their own.
function simpleName(name) {
  const unqualified = name.slice(name.lastIndexOf('.') + 1);
  return (!unqualified.includes('$$') && /\$([A-Z][^$]*)$/.exec(unqualified)?.[1]) || unqualified;
}

const memberName = name => simpleName(name.slice(0, name.lastIndexOf('.'))) + name.slice(name.lastIndexOf('.'));
const className = name => h('code', name.split(/(?<=\.)/).map(part => [part, h('wbr')]));
const fileName = path => path.slice(path.lastIndexOf('/') + 1);

function methodName(index) {
  const method = report.methods[index];
  return method.class ? `${simpleName(method.class)}.${method.name}` : method.name;
}

function placeText(place) {
  const file = report.files[report.methods[place.method].file];
  return file && place.line ? `${fileName(file.path)}:${place.line}` : methodName(place.method);
}

function placeLink(place, text = placeText(place)) {
  if (!codeOf.has(place.method)) return h('code', text);
  return h('a', {href: `#source/${place.method}${place.bci === undefined ? '' : `/${place.bci}`}`}, h('code', text));
}

const methodLink = method => placeLink({method}, methodName(method));

function section(title, explanation, ...content) {
  return h('section', h('h2', title), explanation && h('p.lead', explanation), content);
}

function tiles(...pairs) {
  return h('dl.tiles', pairs.map(([label, value]) => h('', h('dt', label), h('dd', value))));
}

function legend(entries) {
  return h('ul.legend', entries.map(([colour, label, value]) => h('li', h(`i.${colour}`), label, value && h('b', value))));
}

// Each part is [colour, label, milliseconds].
function stackedBar(parts, format) {
  const whole = sum(parts, part => part[2]);
  return h('.card',
    h('.stack', parts.map(([colour, label, ms]) =>
      h(`i.${colour}`, {style: {width: width(ms, whole)}, tip: () => [h('b', label), duration(ms)]}))),
    legend(parts.map(([colour, label, ms]) => [colour, label, format(ms)])));
}

const bar = (part, whole) => h('.bar', h('i', {style: {width: width(part, whole)}}));

// A heading that starts with '>' is that of a column of numbers.
function table(headings, rows) {
  const cell = (tag, content, column) => h(headings[column].startsWith('>') ? `${tag}.number` : tag, content);
  return h('.table', h('table',
    h('thead', h('tr', headings.map((heading, column) => cell('th', heading.replace('>', ''), column)))),
    h('tbody', rows.map(row => h('tr', row.map((content, column) => cell('td', content, column)))))));
}

// An element that `draw(pixels)` fills once it is in the page, and again whenever its width changes.
function responsive(selector, draw) {
  const element = h(selector);
  let drawn = 0;
  element.redraw = () => element.replaceChildren(draw(drawn));
  new ResizeObserver(() => {
    if (element.clientWidth === 0 || element.clientWidth === drawn) return;
    drawn = element.clientWidth;
    element.redraw();
  }).observe(element);
  return element;
}

const CHART_MARGIN = {left: 76, right: 16};

// The scale from a moment of the run to a chart's pixels, and the axis that shows it below `bottom`.
function timeAxis(pixels, bottom) {
  const whole = report.run.elapsed_ms, room = pixels - CHART_MARGIN.left - CHART_MARGIN.right;
  const x = ms => CHART_MARGIN.left + room * ms / whole;
  const rough = whole / Math.max(2, room / 90), power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map(factor => factor * power).find(candidate => candidate >= rough);
  const marks = [];
  for (let ms = 0; ms <= whole; ms += step) {
    marks.push(svg('line', {class: 'grid', x1: x(ms), x2: x(ms), y1: 0, y2: bottom + 4}),
      svg('text', {x: x(ms), y: bottom + 17, 'text-anchor': 'middle'}, ms ? duration(ms) : '0'));
  }
  return {x, marks, momentAt: pixel => whole * (pixel - CHART_MARGIN.left) / room};
}

function followPointerWithTips() {
  const tip = document.getElementById('tip');
  const show = event => {
    let target = event.target;
    while (target && !target.tip) target = target.parentNode;
    tip.hidden = !target;
    if (!target) return;
    tip.replaceChildren(...target.tip(event).filter(Boolean).map(line => h('', line)));
    const fitsBelow = event.clientY + tip.offsetHeight + 24 < innerHeight;
    tip.style.left = `${Math.max(4, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${event.clientY + (fitsBelow ? 16 : -tip.offsetHeight - 12)}px`;
  };
  addEventListener('pointermove', show);
  addEventListener('pointerdown', show);
  addEventListener('hashchange', () => { tip.hidden = true; });
}
