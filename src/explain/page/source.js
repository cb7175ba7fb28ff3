// The source view: a list of methods, one file or one method's bytecode, and what is known of the chosen line.

const KEYWORDS = new Set(`abstract assert boolean break byte case catch char class continue default do double else enum
  extends false final finally float for if implements import instanceof int interface long native new null package
  private protected public record return sealed short static super switch synchronized this throw throws transient true
  try var void volatile while yield`.split(/\s+/));
const TOKEN = /(\/\/.*|\/\*.*?(?:\*\/|$))|("(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?)|(\d[\w.]*)|([\p{L}_$][\p{L}\d_$]*)/gu;
const narrowScreen = matchMedia('(max-width: 900px)');

// A map from numbers to the lines that the report quotes. An excerpt may start in the middle of a comment.
function linesOf(file) {
  if (!file) return new Map();
  file.lines ??= new Map(file.excerpts.flatMap(excerpt => {
    let inComment = /^\s*\*/.test(excerpt.lines[0]);
    return excerpt.lines.map((text, i) => {
      const line = {text, inComment};
      const last = [...(inComment ? `/*${text}` : text).matchAll(TOKEN)].at(-1)?.[1] ?? '';
      inComment = last.startsWith('/*') && !last.slice(2).endsWith('*/');
      return [excerpt.first_line + i, line];
    });
  }));
  return file.lines;
}

function highlighted(line, indent = 0) {
  const opening = line.inComment ? '/*' : '', text = opening + line.text.slice(indent), parts = [];
  let end = opening.length;
  for (const match of text.matchAll(TOKEN)) {
    const style = match[1] ? 'comment' : match[2] ? 'string' : match[3] ? 'literal' : KEYWORDS.has(match[4]) && 'keyword';
    if (!style) continue;
    parts.push(text.slice(end, match.index), h(`span.${style}`, text.slice(Math.max(end, match.index), end = match.index + match[0].length)));
  }
  const element = h('code.text', parts, text.slice(end));
  element.style.setProperty('--hang', `${Math.min(/^ */.exec(line.text)[0].length + 4, 20)}ch`);
  return element;
}

const hasSource = method => linesOf(report.files[report.methods[method].file]).has(codeOf.get(method).bytecode[0].line);

// A row is a line of source or, where there is none, an instruction. Each of its parts is one method's share of it.
function rowsOf(method) {
  const {file} = report.methods[method];
  const isSource = hasSource(method), keyOf = item => isSource ? item.line : item.bci;
  const rows = new Map(isSource
    ? [...linesOf(report.files[file])].map(([number, line]) => [number, {number, text: highlighted(line), parts: []}])
    : codeOf.get(method).bytecode.map(row => [row.bci, {number: row.bci, text: h('code.text', row.text), parts: []}]));
  for (const code of isSource ? report.code.filter(other => report.methods[other.method].file === file) : [codeOf.get(method)]) {
    const notes = groupBy(code.notes, keyOf);
    for (const [key, instructions] of groupBy(code.bytecode, keyOf)) {
      // Recursion can put several instructions of a line in one sample.
      const ms = Math.min(sum(instructions, row => row.ms), report.methods[code.method].ms ?? 0);
      rows.get(key)?.parts.push({code, instructions, ms, notes: notes.get(key) ?? []});
    }
  }
  return [...rows.values()].map(row => ({...row, ms: most(row.parts, part => part.ms), notes: row.parts.flatMap(part => part.notes)}));
}

function exceptionTable(code) {
  const rows = code.exception_table.map(row => {
    const note = code.notes.find(candidate => candidate.kind === 'handler' && candidate.bci === row.target);
    return [`${row.from}–${row.to}`, placeLink({method: code.method, bci: row.target}, String(row.target)),
      h('code', row.class ? simpleName(row.class) : 'any'), count(note?.count ?? 0), count(note?.frames_unwound ?? 0)];
  });
  return rows.length > 0 && [h('h3', 'Exception table'), table(['Covers', 'Handler', 'Catches', '>Caught', '>Frames unwound'], rows)];
}

function bytecodeAround({code, instructions}) {
  const CONTEXT = 3, chosen = new Set(instructions), rows = code.bytecode;
  const isNear = index => rows.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1).some(row => chosen.has(row));
  return [h('h3', 'Bytecode of ', h('code', methodName(code.method))),
    h('.bytecode', rows.map((row, index) => isNear(index)
      ? h(chosen.has(row) ? '.marked' : '', h('span.number', String(row.bci)), h('code.text', row.text), h('span.time', row.ms && duration(row.ms)))
      : index > 0 && isNear(index - 1) && h('', h('span.number', '⋮'))))];
}

function inspection(row, isSource) {
  const own = sum(row.parts.flatMap(part => part.instructions), instruction => instruction.self_ms);
  const line = row.parts[0].instructions[0].line;
  return [
    h('h2', isSource ? `Line ${row.number}` : `Instruction ${row.number}${line ? `, of line ${line}` : ''}`),
    h('p.quiet', row.ms ? `${duration(row.ms)} in all, ${duration(own)} without its calls.` : 'No sample fell here.'),
    noteList(row.notes),
    row.parts.map(part => [exceptionTable(part.code), isSource && bytecodeAround(part)]),
  ];
}

function methodList(current) {
  const titles = {own: 'Yours, with calls', program: 'Program, by own time', jdk: 'JDK, by own time'};
  const ownerOf = code => report.methods[code.method].owner;
  const timeOf = code => report.methods[code.method][ownerOf(code) === 'own' ? 'ms' : 'self_ms'] ?? 0;
  const groups = groupBy(report.code.filter(code => code.method === current || timeOf(code) || (ownerOf(code) !== 'jdk' && code.notes.length))
    .sort((a, b) => timeOf(b) - timeOf(a)), ownerOf);
  const entry = code => {
    const {class: holder, name} = report.methods[code.method];
    return h('a', {href: `#source/${code.method}`, 'data-method': code.method, title: `${holder}.${name}`},
      h('code.holder', simpleName(holder)), h('code', `.${name}`), h('span', timeOf(code) > 0 && percent(timeOf(code))));
  };
  const list = h('.methods', Object.entries(titles).map(([owner, title]) => groups.has(owner) && [h('h3', title), groups.get(owner).map(entry)]));
  const filter = event => list.querySelectorAll('a').forEach(link => {
    link.hidden = !link.textContent.toLowerCase().includes(event.target.value.toLowerCase());
  });
  return h('details.sidebar', {open: !narrowScreen.matches && ''}, h('summary', 'Methods'),
    h('input', {type: 'search', placeholder: 'Filter methods', 'aria-label': 'Filter methods', oninput: filter}), list);
}

function sourcePane(method) {
  const isSource = hasSource(method), {file, class: holder, name, descriptor} = report.methods[method];
  const rows = rowsOf(method), hottest = most(rows, row => row.ms);
  rows.forEach((row, index) => {
    const first = row.parts[0];
    const target = first && `#source/${first.code.method}/${first.instructions[0].bci}`;
    const follows = !isSource || index === 0 || rows[index - 1].number === row.number - 1;
    row.element = h(`.row${first ? '.live' : ''}${follows ? '' : '.after-gap'}`,
      {'data-number': row.number, onclick: () => { if (target && getSelection().isCollapsed) location.hash = target; }},
      h('span.heat', row.ms > 0 && [h('i', {style: {width: width(row.ms, hottest)}}), h('span', percent(row.ms))]),
      h(first ? 'a.number' : 'span.number', {href: target}, String(row.number)),
      h('span.content', row.text, h('span.chips', chips(row.notes))));
  });
  const title = isSource ? h('code', report.files[file].path)
    : [h('code', `${holder}.${name}`, h('span.quiet', descriptor)),
      h('p.quiet', 'No source was found, so this is the bytecode. ', h('code', '-Xexplain-sources:'), ' names folders to look in.')];
  return {key: isSource ? `file ${file}` : `method ${method}`, isSource, rows,
    element: h('.listing', h('.title', title), rows.map(row => row.element))};
}

function sourceView() {
  if (!report.code.length) return h('.page', section('No code', 'No Java method ran long enough to be sampled.'));
  const inspector = h('aside.inspector'), view = h('.source');
  let pane, sidebar;
  view.navigate = (method, bci) => {
    if (!codeOf.has(method)) ({method, bci} = report.findings.find(finding => codeOf.has(finding.place?.method))?.place ?? report.code[0]);
    sidebar ??= methodList(method);
    if (pane?.key !== (hasSource(method) ? `file ${report.methods[method].file}` : `method ${method}`)) {
      pane = sourcePane(method);
      view.replaceChildren(sidebar, pane.element);
    }
    const partOf = row => row.parts.find(part => part.code.method === method);
    const rows = pane.rows.filter(partOf), weight = row => partOf(row).ms + partOf(row).notes.length / 1000;
    const row = rows.find(candidate => partOf(candidate).instructions.some(instruction => instruction.bci === bci))
      ?? rows.reduce((best, next) => weight(next) > weight(best) ? next : best);
    view.querySelectorAll('.chosen').forEach(element => element.classList.remove('chosen'));
    row.element.classList.add('chosen');
    sidebar.querySelector(`[data-method="${method}"]`)?.classList.add('chosen');
    inspector.replaceChildren(h('', inspection(row, pane.isSource)));
    sidebar.open = !narrowScreen.matches;
    narrowScreen.matches ? row.element.after(inspector) : view.append(inspector);
    const {top, bottom} = row.element.getBoundingClientRect();
    if (top < 110 || bottom > innerHeight * (narrowScreen.matches ? 0.6 : 0.95)) row.element.scrollIntoView({block: 'center'});
  };
  narrowScreen.addEventListener('change', () => showView());
  return view;
}
