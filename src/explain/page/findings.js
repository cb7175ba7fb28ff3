// The first view: the run in a few figures, and what cost it most.

function activityBar() {
  const times = report.run.by_activity;
  const parts = Object.keys(ACTIVITIES).filter(name => times[name]).map(name => [name, ACTIVITIES[name], times[name]]);
  const rest = report.run.processor_ms - sum(parts, part => part[2]);
  if (rest > report.run.processor_ms / 100) parts.push(['other', 'Not sampled', rest]);
  return stackedBar(parts, percent);
}

function quotation(place) {
  const lines = linesOf(report.files[report.methods[place.method].file]);
  const numbers = [place.line - 1, place.line, place.line + 1].filter(number => lines.get(number)?.text.trim());
  if (!numbers.includes(place.line)) return null;
  const indent = Math.min(...numbers.map(number => lines.get(number).text.search(/\S/)));
  return h('.quotation', numbers.map(number =>
    h(number === place.line ? '.marked' : '', h('span.number', String(number)), highlighted(lines.get(number), indent))));
}

function findingCard(finding) {
  return h('li.card.finding', {'data-kind': finding.kind},
    h('.cost', finding.ms ? [h('b', percent(finding.ms)), bar(finding.ms, report.run.processor_ms), duration(finding.ms)] : 'Memory'),
    h('.story',
      h('.heading', h('h3', finding.title), finding.place && placeLink(finding.place),
        finding.kind === 'loader-leak' && h('a', {href: '#memory'}, 'See the references')),
      finding.place && quotation(finding.place),
      h('p', finding.detail),
      h('p.advice', h('b', 'What would change it. '), finding.advice)));
}

function findingsView() {
  const {run, memory, timeline} = report;
  const titles = {own: 'In your code', program: 'In the program and its libraries', jdk: 'In the JDK and the VM'};
  return h('.page',
    tiles(['Elapsed', duration(run.elapsed_ms)], ['Processor time', duration(run.processor_ms)],
      ['Allocated', size(memory.allocated)], ['Fullest heap', size(memory.heap_peak)],
      ['Paused', duration(memory.paused_ms)], ['Optimizations', count(timeline.optimizer.count)]),
    activityBar(),
    [...groupBy(report.findings, finding => finding.owner)].map(([owner, findings]) =>
      section(titles[owner], null, h('ol.findings', findings.map(findingCard)))),
    !report.findings.length && section('No findings', 'Nothing took long enough to be worth one.'),
    h('p.quiet.footnote', `Shares are of processor time, from ${counted(run.samples, 'sample')}. `,
      `Ijen ${run.vm_version} on the class library of JDK ${run.jdk_version}`,
      run.options.length ? [', with ', h('code', run.options.join(' ')), '.'] : '.'));
}
