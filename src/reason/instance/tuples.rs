//! The links of an n-ary relation. `ends` has the objects that can stand at each end.

use foldhash::HashMap;
use smallvec::SmallVec;

pub type Tuple = SmallVec<[u32; 4]>;

/// Every combination of places in `ends`, in an order that spreads them over the objects.
fn combinations(ends: &[Vec<u32>]) -> impl Iterator<Item = SmallVec<[usize; 4]>> {
    let total = ends.iter().fold(1usize, |total, end| total.saturating_mul(end.len()));
    (0..total).map(move |first| {
        let mut rest = first;
        let place = |(number, end): (usize, &Vec<u32>)| {
            let digit = rest % end.len();
            rest /= end.len();
            (digit + if number == 0 { 0 } else { first % ends[0].len() }) % end.len()
        };
        ends.iter().enumerate().map(place).collect()
    })
}

fn tuple(ends: &[Vec<u32>], places: &[usize]) -> Tuple {
    ends.iter().zip(places).map(|(end, &place)| end[place]).collect()
}

/// One combination in every `layers`, evenly along each end.
pub fn layered(ends: &[Vec<u32>], layers: usize) -> impl Iterator<Item = Tuple> {
    combinations(ends)
        .filter(move |places| places.iter().sum::<usize>() % layers == 0)
        .map(|places| tuple(ends, &places))
}

/// As many links as stay within each end's upper bound.
pub fn sparse<'a>(ends: &'a [Vec<u32>], uppers: &'a [u64]) -> impl Iterator<Item = Tuple> + 'a {
    let mut counts: HashMap<(usize, Tuple), u64> = HashMap::default();
    combinations(ends).map(|places| tuple(ends, &places)).filter(move |tuple| {
        let others = |end: usize| {
            let mut others = tuple.clone();
            others.remove(end);
            (end, others)
        };
        let fits = (0..tuple.len())
            .all(|end| counts.get(&others(end)).copied().unwrap_or(0) < uppers[end]);
        (0..tuple.len())
            .filter(|_| fits)
            .for_each(|end| *counts.entry(others(end)).or_default() += 1);
        fits
    })
}
