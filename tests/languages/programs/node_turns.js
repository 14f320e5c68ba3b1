// Two closures take turns at different native code. They are made anew for each turn, their
// scripts now and then, and enough survives to keep both collectors busy.
const {spend, linger} = require('./node_truth.js');
const vm = require('vm');
const value = Array.from({length: 150}, (_, i) => ({id: i, name: `item ${i}`}));
const text = JSON.stringify(value);
const kept = new Array(1500);
let turn = 0, makeWriter, makeReader;

function compile(name, call) {
  return vm.runInThisContext(`(x => function ${name}() { return [${call}(x), ${turn}]; })`,
                             {filename: `${name}.js`});
}

function takeTurns() {
  if (turn % 500 === 0) {
    makeWriter = compile('writer', 'JSON.stringify');
    makeReader = compile('reader', 'JSON.parse');
  }
  const pair = [makeWriter(value), makeReader(text)];
  if (turn % 3 === 0) pair.reverse();
  for (const closure of pair) kept[Math.random() * kept.length | 0] = closure();
  turn++;
}

spend('turns', Number(process.argv[2]), takeTurns);
linger();
