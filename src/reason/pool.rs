//! The kinds that have been found for one part of a theory.

use foldhash::HashMap;

use super::cone::Cone;
use super::parts::Part;
use super::proof::Proof;
use super::theory::{Atom, DemandId, Row, Theory};
use crate::lists::{Lists, Slots};
use crate::ontology::Order;

#[derive(Clone)]
pub struct Kind {
    pub atoms: Vec<Atom>,
    /// It stands for some atom's being live, so it must have objects. Others only may.
    pub is_witness: bool,
}

/// Which kinds have each atom.
pub struct Holders {
    numbers: Slots,
    kinds: Lists<u32>,
}

impl Holders {
    pub fn new(kinds: &[Kind]) -> Self {
        let atoms = || {
            kinds
                .iter()
                .zip(0..)
                .flat_map(|(kind, number)| kind.atoms.iter().map(move |atom| (atom.0, number)))
        };
        let (mut numbers, mut count) = (Slots::expecting(atoms().map(|held| held.0)), 0);
        for (atom, _) in atoms() {
            if numbers.get(atom).is_none() {
                numbers.insert(atom, count);
                count += 1;
            }
        }
        Self {
            kinds: Lists::grouped(
                count as usize,
                atoms().filter_map(|(atom, kind)| Some((numbers.get(atom)? as usize, kind))),
            ),
            numbers,
        }
    }

    pub fn of(&self, atom: Atom) -> &[u32] {
        self.numbers.get(atom.0).map_or(&[], |number| &self.kinds[number as usize])
    }
}

/// The inequalities that the numbers of objects of each kind must meet, and their rows.
pub fn inequalities(
    theory: &Theory,
    part: &Part,
    proof: &Proof,
    kinds: &[Kind],
    holders: &Holders,
) -> (Cone, Vec<Row>) {
    let live = part.needs.iter().filter(|need| !proof.is_empty(theory.entry(need.0)));
    let rows: Vec<Row> = live
        .filter_map(|&(demand, supply)| theory.row(demand, supply, |atom| proof.is_empty(atom)))
        .collect();
    let (mut cone, mut buffer) =
        (Cone::new(kinds.iter().map(|kind| kind.is_witness).collect()), Vec::new());
    for &row in &rows {
        for (atom, factor) in theory.terms(row) {
            buffer.extend(holders.of(atom).iter().map(|&kind| (kind, factor.into())));
        }
        cone.push(&mut buffer);
    }
    (cone, rows)
}

/// How far chains in one order can be ended among some kinds.
pub struct Foundation {
    /// By kind: its place in an order in which each kind's demands are met by earlier ones.
    pub ranks: Vec<Option<u32>>,
    /// The first kind to offer each atom.
    pub founders: HashMap<Atom, u32>,
    /// The demands of live atoms that no such kind meets.
    pub unmet: Vec<DemandId>,
}

impl Foundation {
    pub fn new(
        theory: &Theory,
        demands: &[DemandId],
        order: Order,
        kinds: &[Kind],
        holders: &Holders,
    ) -> Self {
        let mut waiting: HashMap<Atom, Vec<DemandId>> = HashMap::default();
        let mut lacks = vec![0u32; kinds.len()];
        for &id in demands.iter().filter(|&&id| theory.demands[id].order == order) {
            let clients = holders.of(theory.demands[id].client);
            clients.iter().for_each(|&kind| lacks[kind as usize] += 1);
            waiting
                .entry(theory.demands[id].supplier)
                .or_default()
                .extend(clients.first().map(|_| id));
        }
        let mut founded: Vec<u32> =
            (0..kinds.len() as u32).filter(|&kind| lacks[kind as usize] == 0).collect();
        let (mut ranks, mut founders) = (vec![None; kinds.len()], HashMap::default());
        let mut next = 0;
        while let Some(&kind) = founded.get(next) {
            ranks[kind as usize] = Some(next as u32);
            next += 1;
            for atom in
                kinds[kind as usize].atoms.iter().filter(|_| kinds[kind as usize].is_witness)
            {
                let Some(met) = waiting.remove(atom) else { continue };
                founders.insert(*atom, kind);
                for &client in met.into_iter().flat_map(|id| holders.of(theory.demands[id].client))
                {
                    lacks[client as usize] -= 1;
                    founded.extend((lacks[client as usize] == 0).then_some(client));
                }
            }
        }
        let mut unmet: Vec<DemandId> = waiting.into_values().flatten().collect();
        unmet.sort_unstable();
        Self { ranks, founders, unmet }
    }
}
