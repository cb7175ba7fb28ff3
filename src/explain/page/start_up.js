// The start-up view: the way to main, and the work of readying classes and code.

const WORK = {
  loading: 'Finding and loading classes',
  verifying: 'Verifying bytecode',
  initializing: 'Running static initializers',
  'linking-calls': 'Linking lambdas and other dynamic calls',
  'baseline-compiling': 'Compiling baseline code',
  collecting: 'Collecting garbage',
};

function startUpView() {
  const {start_up: startUp} = report;
  const colours = ['runtime', 'compiler', 'inlined', 'optimized', 'baseline'];
  const longest = most(startUp.work, work => work.ms), {initializers} = startUp;
  return h('.page',
    tiles(['Until main', duration(startUp.ms)], ['Classes by then', count(startUp.classes_before_main)], ['Classes in all', count(startUp.classes)]),
    section('The way to main', null,
      stackedBar(startUp.phases.map((phase, i) => [colours[i % colours.length], phase.name, phase.ms]), duration)),
    section('The start-up cache', null, h('ul.card.cache', startUp.cache.map(sentence => h('li', sentence)))),
    section('Where the time went', 'A program goes on loading and compiling long after main has begun. No row includes another.',
      h('.card', table(['Work', '', '>Before main', '>In all'], startUp.work.map(work =>
        [WORK[work.name], bar(work.ms, longest), duration(work.before_main_ms), duration(work.ms)])))),
    section('Slowest static initializers', null,
      h('.card', table(['Class', '', '>Time'], initializers.map(initializer =>
        [className(initializer.class), bar(initializer.ms, initializers[0].ms), duration(initializer.ms)])))));
}
