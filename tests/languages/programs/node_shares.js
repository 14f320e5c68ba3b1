// A function, a method and an anonymous function spin on one line each, for times that they measure.
const {spend, linger} = require('./node_truth.js');
const scale = Number(process.argv[2]);
let state = 1;

function heavy() {
  let x = state;
  for (let i = 0; i < 200000; i++) x = (x * 3 + i) & 0xffffff;  // heavy spins
  state = x;
}

class Cart {
  total() {
    let x = state;
    for (let i = 0; i < 200000; i++) x = (x * 5 + i) & 0xffffff;  // total spins
    state = x;
  }
}

spend('heavy', 5 * scale, heavy);
spend('total', 3 * scale, Cart.prototype.total);
spend('anonymous', 2 * scale, () => {  // the anonymous function starts
  let x = state;
  for (let i = 0; i < 200000; i++) x = (x * 7 + i) & 0xffffff;
  state = x;
});
linger();
