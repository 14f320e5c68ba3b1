// A few seconds of work for rustc: each number is another copy of the same generic code.
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
struct Word<const N: usize>(String, [u8; N]);

fn commonest<const N: usize>(text: &str) -> String {
    let mut counts = HashMap::new();

    for word in text.split_whitespace() {
        *counts.entry(Word(word.to_lowercase(), [0; N])).or_insert(0usize) += 1;
    }
    let ordered: BTreeMap<_, _> = counts.into_iter().collect();
    let mut ranked: Vec<_> = ordered.iter().map(|(word, count)| (*count, word.clone())).collect();

    ranked.sort();
    format!("{:?}", ranked.last())
}

macro_rules! print_each {
    ($text:expr, $($n:literal)*) => { $(println!("{}", commonest::<$n>($text));)* };
}

fn main() {
    let text = std::env::args().collect::<Vec<_>>().join(" ");

    print_each!(&text, 1 2 3 4 5 6 7 8 9 10 11 12);
}
