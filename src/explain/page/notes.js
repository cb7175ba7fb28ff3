// What the VM did at an instruction: as a chip beside its line, and in sentences.

// For each kind, in the order in which they are shown, and state: the chip's tone, its label, and a sentence. `it` is the note's subject.
const NOTES = {
  handler: {
    caught: ['mixed', '', (it, note) => [it ? ['The handler for ', it] : 'This finally block', ` caught ${counted(note.count, 'throw')}, `,
      `which unwound ${counted(note.frames_unwound, 'frame')} on the way.`]],
  },
  reflection: {
    native: ['dear', 'native reflection', it => [it, ' is native: the VM checks and converts the arguments of each call.']],
    inflated: ['mixed', 'inflated reflection', it => [it, ' is inflated: it goes through an accessor made for the member.']],
    accessor: ['mixed', 'field accessor', it => [it, ' goes through the library’s accessor for the field.']],
    inlined: ['good', 'inlined reflection', it => [it, ' is inlined: the code tests which member it has, and reaches it directly.']],
  },
  'inline-cache': {
    monomorphic: ['plain', 'monomorphic', it => ['The inline cache for ', it, ' is monomorphic: it has seen one class.']],
    polymorphic: ['mixed', 'polymorphic', (it, note) => ['The inline cache for ', it, ` is polymorphic: it has seen ${note.seen.length} classes.`]],
    megamorphic: ['dear', 'megamorphic', it => ['The inline cache for ', it, ' is megamorphic: it is full, and other classes look their method up in a table.']],
  },
  allocation: {
    scalars: ['good', 'scalars', it => [it, ' is replaced by scalars']],
    stack: ['good', 'on the stack', it => [it, ' is on the stack']],
    heap: ['dear', 'on the heap', it => [it, ' is on the heap']],
  },
  allocated: {
    sampled: ['plain', '', (it, note) => [`About ${size(note.bytes)} was allocated here, or in library code called from here.`]],
  },
  lock: {removed: ['good', 'lock removed', () => ['The lock is removed']]},
  call: {
    inlined: ['good', 'inlined', (it, note) => note.targets ? [`${note.targets} targets of this call are inlined.`] : [it, ' is inlined']],
    intrinsic: ['good', 'intrinsic', it => [it, ' is an intrinsic']],
    'not-inlined': ['mixed', 'not inlined', it => [it, ' is not inlined']],
  },
  deoptimization: {
    deoptimized: ['mixed', 'deoptimized', (it, note) => [`Optimized code was given up here${note.count > 1 ? ` ${count(note.count)} times` : ''}`]],
    refused: ['dear', 'never optimized', () => ['The method is never optimized']],
  },
  check: {
    removed: ['good', 'check removed', () => ['A bounds check is removed']],
    hoisted: ['good', 'check hoisted', () => ['A check is moved out of the loop']],
  },
};

const isAboutClass = note => ['allocation', 'allocated', 'handler'].includes(note.kind);

// A line may be compiled into many callers. On each matter, the notes about the hottest of them come first.
function leadingNotes(notes) {
  return [...groupBy(notes, note => `${note.bci} ${note.kind} ${note.kind === 'deoptimization' ? note.reason : note.subject}`).values()]
    .flatMap(alike => alike.filter(note => note.compiled_into?.[0] === alike[0].compiled_into?.[0]));
}

// Chips are for what a reader would not take for granted. The rest waits until the line is chosen.
function isWorthChip(note) {
  const FEWEST_CALLS = 20;
  if (note.kind === 'allocated') return note.bytes * 200 > report.memory.allocated;
  if (note.kind === 'inline-cache') return sum(note.seen ?? [], share => share.count) >= FEWEST_CALLS;
  return note.kind !== 'check' && !(note.kind === 'call' && note.state !== 'not-inlined' && note.subject.endsWith('.<init>'));
}

const byImportance = notes => Object.keys(NOTES).flatMap(kind => notes.filter(note => note.kind === kind));

function chips(notes) {
  const groups = groupBy(byImportance(leadingNotes(notes)).filter(isWorthChip), note => `${note.kind} ${note.state}`);
  return [...groups.values()].map(alike => {
    const {kind, state, subject} = alike[0];
    let [tone, label] = NOTES[kind][state];
    if (kind === 'allocated') label = size(sum(alike, note => note.bytes));
    else if (kind === 'handler') label = `caught ${count(sum(alike, note => note.count))}`;
    else if (kind === 'allocation' && alike.length === 1) label = `${simpleName(subject)}: ${label}`;
    else if (alike.length > 1) label += ` ×${alike.length}`;
    return h(`span.chip.${tone}`, {'data-kind': kind, 'data-state': state}, label);
  });
}

function sharesOf(note) {
  const SHOWN = 6, seen = note.seen ?? [], rest = seen.length > SHOWN + 1 ? seen.slice(SHOWN) : [];
  const shares = seen.slice(0, seen.length - rest.length).map(({name, count}) => [note.kind === 'reflection' ? memberName(name) : simpleName(name), count]);
  if (rest.length) shares.push([`${rest.length} more`, sum(rest, share => share.count)]);
  if (note.count) shares.push(['not cached', note.count]);
  const whole = sum(shares, share => share[1]);
  return h('.shares', shares.map(([name, calls]) => [h('code', name), bar(calls, whole), h('span', percent(calls, whole))]));
}

function inliningTree(calls) {
  const SHOWN = 8, rest = calls.length > SHOWN + 2 ? calls.slice(SHOWN) : [];
  const list = rows => h('ul.tree', rows.map(call =>
    h(`li.${NOTES.call[call.state][0]}`, {style: {marginLeft: `${call.depth - 1}em`}}, methodLink(call.method),
      call.state !== 'inlined' && h('span.quiet', call.reason ? ` not inlined: ${call.reason}` : ' intrinsic'))));
  return [list(calls.slice(0, calls.length - rest.length)), rest.length > 0 && h('details', h('summary', `${rest.length} more`), list(rest))];
}

// Where it was compiled is said once for a run of notes that agree on it.
function noteItem(note, index, notes) {
  const before = notes.slice(0, index).findLast(other => other.compiled_into);
  const isNewContext = note.compiled_into && String(note.compiled_into) !== String(before?.compiled_into);
  const [tone, , sentence] = NOTES[note.kind][note.state];
  const subject = note.subject && h('code', {title: note.subject},
    isAboutClass(note) ? note.subject.split(' | ').map(simpleName).join(' | ') : memberName(note.subject));
  const escapes = note.escapes_through || note.escapes_at;
  return h(`li.note.${tone}`,
    h('p', sentence(subject, note), note.reason && (note.escapes_through && note.state === 'heap' ? '.' : `: ${note.reason}.`),
      note.inside && [' This happens in ', placeLink(note.inside, methodName(note.inside.method)), '.'],
      escapes && [' It escapes', note.escapes_through && ` through ${note.escapes_through}`, note.escapes_at && [' at ', placeLink(note.escapes_at)], '.']),
    note.seen && sharesOf(note),
    note.calls && inliningTree(note.calls),
    isNewContext && h('p.context', 'Compiled into ', note.compiled_into.map((method, i) => [i > 0 && ', ', methodLink(method)]),
      note.compiled_ms > 0 && ` · ${duration(note.compiled_ms)}`));
}

// All that a line allocates is one note, with shares; and the inlined targets of one call are one, with a tree.
function matterOf(note) {
  if (note.kind === 'allocated') return note.kind;
  return note.kind === 'call' && note.state === 'inlined' ? note.bci : note;
}

function merged(alike) {
  if (alike[0].kind === 'allocated') {
    const seen = [...groupBy(alike, note => note.subject)].map(([name, notes]) => ({name, count: sum(notes, note => note.bytes)}));
    return {...alike[0], bytes: sum(seen, share => share.count), seen: seen.sort((a, b) => b.count - a.count)};
  }
  if (alike.length === 1) return alike[0];
  // A lambda's class only leads to its body.
  const calls = alike.flatMap(({callee, subject, state, calls = []}) => subject.includes('$$Lambda') && calls.length ? calls
    : [{depth: 1, method: callee, state}, ...calls.map(call => ({...call, depth: call.depth + 1}))]);
  const targets = new Set(alike.map(note => note.callee)).size;
  return targets === 1 ? alike[0] : {...alike[0], subject: undefined, reason: undefined, targets, calls};
}

function noteList(notes) {
  const leading = new Set(leadingNotes(notes));
  const matters = groupBy(byImportance([...leading]), matterOf);
  const lesser = notes.filter(note => !leading.has(note));
  return [
    h('ul.notes', [...matters.values()].map(merged).map(noteItem)),
    lesser.length > 0 && h('details', h('summary', `${counted(lesser.length, 'more note')}, mostly on cooler code`),
      h('ul.notes', lesser.map(noteItem))),
  ];
}
