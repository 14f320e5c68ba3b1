// Two small functions do the same steps, one three times as many. The compilers inline all of it.
const {spend, linger} = require('./node_truth.js');

function most(x) {
  for (let i = 0; i < 900; i++) x = (x * 3 + i) & 0xffffff;  // most spins
  return x;
}

function least(x) {
  for (let i = 0; i < 300; i++) x = (x * 3 + i) & 0xffffff;
  return x;
}

function between(x) {
  return least(x) + 1;
}

let state = 1;

function outer() {
  state = between(most(state));
}

spend('outer', 1500, outer);
linger();
