// Work for a JIT compiler: strings, patterns, maps, sorting, JSON and calls.
function fibonacci(n) {
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function makeText(seed) {
	const words = [];
	for (let i = 0; i < 40000; i++) {
		seed = (seed * 48271) % 2147483647;
		words.push(`${(seed % 4096).toString(16)}-${seed % 20}`);
	}
	return words.join(' ');
}

function rankWords(text) {
	const count = new Map();
	for (const [word] of text.matchAll(/[0-9a-f]+-\d+/g))
		count.set(word.toUpperCase(), (count.get(word.toUpperCase()) ?? 0) + 1);
	return [...count].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1));
}

function runRounds() {
	let total = 0;
	for (let round = 1; round <= 40; round++)
		total += JSON.parse(JSON.stringify(rankWords(makeText(round)))).length + fibonacci(30);
	return total;
}

console.log(runRounds());
