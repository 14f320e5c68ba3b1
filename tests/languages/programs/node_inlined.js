// Two small functions, which the compilers inline. The same machine code first spends its time in
// one and then in the other, since equal steps in two loops need not take equal time.
const {spend, linger} = require('./node_truth.js');
const steps = new Int32Array([50, 50]);

function most(x, count) {
  for (let i = 0; i < count; i++) x = (x * 3 + i) & 0xffffff;  // most spins
  return x;
}

function least(x, count) {
  for (let i = 0; i < count; i++) x = (x * 3 + i) & 0xffffff;
  return x;
}

function between(x) {
  return least(x, steps[1]) + 1;
}

let state = 1;

function outer() {
  state = between(most(state, steps[0]));
}

for (let i = 0; i < 20000; i++) outer();
steps.set([2000, 1]);
spend('most', 1125, outer);
steps.set([1, 2000]);
spend('least', 375, outer);
linger();
