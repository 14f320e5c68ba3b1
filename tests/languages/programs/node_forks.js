// Nearly all the time goes to the arithmetic of `mix`, which has no checks. It then calls either
// `left` or `right`, which are small enough to be inlined. Only `toLeft` leads to `left`.
// Each has its own array, since TurboFan moves a check that both need to before the branch.
const {spend, linger} = require('./node_truth.js');
const lefts = new Float64Array(1), rights = new Float64Array(1);

function left(into, x) { into[0] += x; }
function right(into, x) { into[0] -= x; }

function mix(x, one, other, isLeft) {
  x = 3 / (3 / (3 / (3 / (3 / (3 / (3 / (3 / (x + 1) + 1) + 1) + 1) + 1) + 1) + 1) + 1);
  x = 3 / (3 / (3 / (3 / (3 / (3 / (3 / (3 / (x + 1) + 1) + 1) + 1) + 1) + 1) + 1) + 1);
  if (isLeft === true)
    left(one, x);
  else
    right(other, x);
  return x;
}

function toLeft(x) { return mix(x, lefts, rights, true); }
function toRight(x) { return mix(x, lefts, rights, false); }

let value = 1.5;
spend('turns', 1000, () => { for (let i = 0; i < 1000; i++) value = toRight(toLeft(value)); });
linger();
