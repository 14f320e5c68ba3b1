// Times a call by the kernel's clock of its thread, as tests/programs/truth.h does.
const fs = require('fs');

function clocks() {
  const [cpu, waited] = fs.readFileSync('/proc/thread-self/schedstat', 'latin1').split(' ');
  return {cpu: Number(cpu), on_cpu: Number(process.hrtime.bigint()) - Number(waited)};
}

// The kernel brings the first number up to date when the thread sleeps.
function exactClocks() {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 0.05);
  return clocks();
}

// Calls `work` again and again, for about that much CPU time.
exports.spend = function spend(name, milliseconds, work) {
  const began = exactClocks();
  for (let turns = 1; clocks().cpu - began.cpu < milliseconds * 1e6;) {
    const before = Date.now();
    for (let i = 0; i < turns; i++) work();
    if (Date.now() - before < 10) turns *= 2;
  }
  const ended = exactClocks();
  for (const clock of ['cpu', 'on_cpu'])
    fs.appendFileSync(process.env.TRUTH_FILE || '/dev/null',
                      `${clock} ${name} ${ended[clock] - began[clock]}\n`);
};

// pitop reads names from a living process.
exports.linger = () => setTimeout(() => {}, 300);
