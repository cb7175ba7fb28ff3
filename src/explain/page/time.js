// The time view: the flame graph, and when code was compiled and given up.

const FLAME_ROW = 20;

function flameTree() {
  const root = {children: [], depth: 0, by_activity: {}, ms: 0};
  const nodes = report.flame.map(node => ({...node, children: [], ms: sum(Object.values(node.by_activity))}));
  for (const node of nodes) {
    node.caller = nodes[node.parent] ?? root;
    node.depth = node.caller.depth + 1;
    node.caller.children.push(node);
  }
  root.ms = sum(root.children, node => node.ms);
  for (const node of [root, ...nodes]) node.children.sort((a, b) => b.ms - a.ms);
  return root;
}

function flameGraph() {
  const root = flameTree(), status = h('p.status');
  let focus = root;
  const nameOf = node => node === root ? 'All samples' : methodName(node.method);
  const tiersOf = node => Object.entries(node.by_activity).sort((a, b) => b[1] - a[1]);
  const box = (node, left, pixels) => h(`.frame.${tiersOf(node)[0]?.[0] ?? 'other'}${node.depth < focus.depth ? '.above' : ''}`, {
    style: {left: `${left}px`, width: `${Math.max(pixels - 1, 1)}px`, top: `${node.depth * FLAME_ROW}px`},
    tip: () => [h('b', nameOf(node)), report.methods[node.method]?.class, `${duration(node.ms)}, ${percent(node.ms)} of the processor time`,
      ...tiersOf(node).map(([tier, ms]) => [h(`i.swatch.${tier}`), `${ACTIVITIES[tier]}: ${percent(ms, node.ms)}`])],
    onclick: () => {
      focus = node;
      graph.redraw();
    },
  }, pixels > 28 && nameOf(node));
  const graph = responsive('.flame', pixels => {
    const boxes = [];
    let depth = 0;
    for (let node = focus.caller; node; node = node.caller) boxes.push(box(node, 0, pixels));
    const place = (node, left) => {
      boxes.push(box(node, left, pixels * node.ms / (focus.ms || 1)));
      depth = Math.max(depth, node.depth);
      for (const child of node.children) {
        if (pixels * child.ms / focus.ms < 2) break;
        place(child, left);
        left += pixels * child.ms / focus.ms;
      }
    };
    place(focus, 0);
    status.replaceChildren(h('span', focus === root ? 'Click a frame to zoom in.' : [methodLink(focus.method), ` took ${duration(focus.ms)} on this path.`]));
    return h('', {style: {height: `${(depth + 1) * FLAME_ROW}px`}}, boxes);
  });
  return h('.card', legend(Object.entries(ACTIVITIES)), status, graph);
}

function pauseTip(pause) {
  const used = level => size(level.eden + level.survivor + level.old);
  return [h('b', `${pause.extent === 'full' ? 'Full' : 'Young'} collection`), pause.cause,
    `${duration(pause.after.at_ms - pause.before.at_ms)}, at ${duration(pause.before.at_ms)}`, `From ${used(pause.before)} to ${used(pause.after)}`];
}

function timelineChart() {
  const LANE = 34, {baseline, optimizer, deoptimizations} = report.timeline;
  const compiled = event => [h('b', methodName(event.method)), event.bci !== undefined && `For its loop${event.line ? ` at line ${event.line}` : ''}`,
    `${duration(event.ms ?? 0)}, at ${duration(event.at_ms)}`, event.bytes ? `${size(event.bytes)} of machine code` : `Not installed: ${event.outcome}`];
  const pauses = report.memory.pauses.map(pause => ({...pause, at_ms: pause.before.at_ms, ms: pause.after.at_ms - pause.before.at_ms}));
  const lanes = [
    ['Baseline', 'baseline', baseline.events, compiled],
    ['Optimizer', 'optimized', optimizer.events, compiled],
    ['Given up', 'interpreter', deoptimizations.events, event => [h('b', placeText(event)), `At ${duration(event.at_ms)}: ${event.reason}`]],
    ['Pauses', 'collector', pauses, pauseTip],
  ];
  const chart = responsive('.chart', pixels => {
    const {x, marks} = timeAxis(pixels, lanes.length * LANE);
    return svg('svg', {width: pixels, height: lanes.length * LANE + 22, role: 'img', 'aria-label': 'Timeline of compilations'}, marks,
      lanes.map(([label, colour, events, describe], lane) => svg('g', {class: `lane ${colour}`},
        svg('text', {x: CHART_MARGIN.left - 8, y: (lane + 0.5) * LANE + 4, 'text-anchor': 'end'}, label),
        events.map(event => svg('rect', {
          x: x(event.at_ms), y: lane * LANE + 6, width: Math.max(2, x(event.ms ?? 0) - x(0)), height: LANE - 12, tip: () => describe(event),
          onclick: () => { if (codeOf.has(event.method)) location.hash = `#source/${event.method}/${event.bci ?? ''}`; },
        })))));
  });
  const isThinned = [baseline, optimizer, deoptimizations].some(series => series.count > series.events.length);
  return section('Compilations',
    `${counted(baseline.count, 'baseline compilation')}, ${counted(optimizer.count, 'optimization')} and ${counted(deoptimizations.count, 'deoptimization')}.`
    + (isThinned ? ' Of neighbouring events, only the longest is drawn.' : ''), h('.card', chart));
}

function hottestMethods() {
  const methods = report.methods.map((method, index) => ({...method, index})).filter(method => method.self_ms)
    .sort((a, b) => b.self_ms - a.self_ms).slice(0, 15);
  return methods.length > 0 && section('Hottest methods', null, h('.card', table(['Method', '', '>Own time', '>With calls'],
    methods.map(method => [methodLink(method.index), bar(method.self_ms, methods[0].self_ms), duration(method.self_ms), duration(method.ms)]))));
}

function timeView() {
  return h('.page.wide',
    section('Flame graph', 'Each frame lies under its caller, as wide as its time, in the colour of the tier that ran it most.', flameGraph()),
    timelineChart(), hottestMethods());
}
