// Shows the view that the address names, as in #source/METHOD/BCI. A view is built when it is first asked for.

const VIEWS = {
  findings: {title: 'Findings', build: findingsView},
  source: {title: 'Source', build: sourceView},
  time: {title: 'Time', build: timeView},
  memory: {title: 'Memory', build: memoryView},
  'start-up': {title: 'Start-up', build: startUpView},
};

function showView() {
  const [name, ...numbers] = location.hash.slice(1).split('/');
  const view = Object.hasOwn(VIEWS, name) ? VIEWS[name] : VIEWS.findings;
  view.element ??= view.build();
  for (const other of Object.values(VIEWS)) other.link.setAttribute('aria-current', other === view && 'page');
  if (!view.element.isConnected) {
    document.querySelector('main').replaceChildren(view.element);
    scrollTo(0, 0);
  }
  view.element.navigate?.(...numbers.map(number => parseInt(number, 10)));
}

document.title = `Ijen explains ${fileName(report.run.program)}`;
document.getElementById('program').textContent = fileName(report.run.program);
for (const [name, view] of Object.entries(VIEWS)) {
  document.querySelector('nav').append(view.link = h('a', {href: `#${name}`}, view.title));
}
addEventListener('hashchange', showView);
followPointerWithTips();
showView();
