// The memory view: the spaces over time, what fills the heap, and what keeps each class loader.

// `spaces` are [name, label] from the bottom up.
function areaChart(levels, spaces, height, pauses) {
  const STRIP = pauses ? 44 : 0, TOP = 10;
  const total = (level, count) => sum(spaces.slice(0, count), ([name]) => level[name]);
  const highest = Math.max(most(levels, level => total(level, spaces.length)), 4096);
  const step = 2 ** Math.ceil(Math.log2(highest / (height / 44)));
  const y = bytes => height - (height - TOP) * bytes / (Math.ceil(highest / step) * step);
  const chart = responsive('.chart', pixels => {
    const {x, marks, momentAt} = timeAxis(pixels, height + STRIP);
    const label = (text, at) => svg('text', {x: CHART_MARGIN.left - 8, y: at + 4, 'text-anchor': 'end'}, text);
    for (let bytes = 0; bytes < highest + step; bytes += step) {
      marks.push(svg('line', {class: 'grid', x1: x(0), x2: pixels - CHART_MARGIN.right, y1: y(bytes), y2: y(bytes)}), label(bytes ? size(bytes) : '0', y(bytes)));
    }
    const edge = count => levels.map(level => `${x(level.at_ms).toFixed(1)},${y(total(level, count)).toFixed(1)}`);
    const describe = event => {
      const moment = momentAt(event.clientX - chart.getBoundingClientRect().left);
      const level = levels.find(candidate => candidate.at_ms >= moment) ?? levels.at(-1);
      return [h('b', `At ${duration(level.at_ms)}`), ...spaces.map(([name, title]) => [h(`i.swatch.${name}`), `${title}: ${size(level[name])}`]).reverse()];
    };
    const bars = (pauses ?? []).map(pause => {
      const ms = pause.after.at_ms - pause.before.at_ms, tall = 2 + (STRIP - 16) * ms / (report.memory.longest_pause_ms || 1);
      return svg('rect', {class: pause.extent === 'full' ? 'interpreter' : 'collector', x: x(pause.before.at_ms), y: height + STRIP - tall,
        width: Math.max(2, x(ms) - x(0)), height: tall, tip: () => pauseTip(pause)});
    });
    return svg('svg', {width: pixels, height: height + STRIP + 22, role: 'img', 'aria-label': spaces.map(space => space[1]).join(', '), tip: describe}, marks,
      spaces.map(([name], i) => svg('polygon', {class: name, points: [...edge(i + 1), ...edge(i).reverse()].join(' ')})),
      pauses && [label('Pauses', height + STRIP - 12), bars]);
  });
  const keys = pauses ? [['collector', 'Young pause'], ['interpreter', 'Full pause']] : [];
  return h('.card', legend([...spaces].reverse().concat(keys)), chart);
}

function censusSection() {
  const {census} = report.memory;
  return section('What fills the heap',
    `At ${duration(census.at_ms)}, when it was fullest, ` + (census.estimate
      ? `the old generation held about ${counted(census.objects, 'object')} of ${size(census.bytes)}. This is estimated from probes, and some may have been dead.`
      : `${counted(census.objects, 'object')} of ${size(census.bytes)} were alive.`),
    h('.card.census', table(['Class', '', '>Objects', '>Size'], census.classes.slice(0, 15).map(type =>
      [className(type.name), bar(type.bytes, census.classes[0].bytes), count(type.objects), size(type.bytes)]))));
}

function loaderRow(loader) {
  const keeper = loader.permanent ? 'Never unloaded'
    : !loader.chain.length ? 'Nothing: the next full collection can unload it'
    : h('ol.chain', loader.chain.map(step => h('li', step)));
  return [h('code', {title: loader.class}, loader.name, loader.count > 1 && ` ×${count(loader.count)}`), count(loader.classes), size(loader.metaspace), keeper];
}

function loaderSection() {
  const SHOWN = 3, {loaders, classes_unloaded: unloaded} = report.memory;
  const headings = ['Loader', '>Classes', '>Metaspace', 'Kept alive by'];
  const kinds = [...groupBy(loaders, loader => `${loader.class} ${loader.chain[0]}`).values()];
  const rest = kinds.flatMap(alike => alike.slice(SHOWN));
  return section('Class loaders', `As they were at the end. ${counted(unloaded, 'class', 'classes')} had been unloaded by then.`,
    h('.card.loaders', table(headings, kinds.flatMap(alike => alike.slice(0, SHOWN)).map(loaderRow)),
      rest.length > 0 && h('details', h('summary', `${count(rest.length)} more of the same kinds`), table(headings, rest.map(loaderRow)))));
}

function memoryView() {
  const {memory} = report;
  const levels = [...memory.levels, ...memory.pauses.flatMap(pause => [pause.before, pause.after])].sort((a, b) => a.at_ms - b.at_ms);
  return h('.page',
    tiles(['Allocated', size(memory.allocated)], ['Fullest heap', size(memory.heap_peak)], ['Heap limit', size(memory.heap_limit)],
      ['Pauses', count(memory.pause_count)], ['Paused', duration(memory.paused_ms)], ['Longest pause', duration(memory.longest_pause_ms)]),
    section('Heap', 'New objects fill Eden. A young collection empties it, and copies what is alive to a survivor space or the old generation.'
      + (memory.pause_count > memory.pauses.length ? ' Of neighbouring pauses, only the longest is drawn.' : ''),
    areaChart(levels, [['old', 'Old generation'], ['survivor', 'Survivors'], ['eden', 'Eden']], 250, memory.pauses)),
    section('Metaspace', 'Classes, their feedback and the tables of their code. It shrinks only when classes are unloaded.',
      areaChart(levels, [['metaspace', 'Metaspace']], 110)),
    censusSection(), loaderSection());
}
