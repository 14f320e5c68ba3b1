// Each script runs for 25 ms of CPU time, and is then collected.
const {linger} = require('./node_truth.js');
const vm = require('vm');
const value = Array.from({length: 150}, (_, i) => ({id: i}));

function runOnce(turn) {
  const write = vm.runInThisContext(
    `(x => function fleeting() { return [JSON.stringify(x), ${turn}]; })`)(value);
  const end = process.cpuUsage().user + 25000;
  while (process.cpuUsage().user < end)
    for (let i = 0; i < 50; i++) write();
}

for (let turn = 0; turn < 60; turn++) {
  runOnce(turn);
  gc();
}
linger();
