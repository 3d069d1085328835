//! Stage 3: counting by kinds, without listing them.
//!
//! Each atom that may be live gets a kind as its witness. If the witnesses can all be populated at
//! once, and their chains end, those atoms are live. If not, the weights that show it either point
//! to a kind that would help, or hold for every kind and so narrow the search for the next witnesses.

use dashu_int::IBig;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::cone::{Answer, Effort, Term, collect_terms};
use super::parts::Part;
use super::pool::{Foundation, Holders, Kind, inequalities};
use super::proof::{Balance, Core, Inference, Proof, Sum};
use super::relaxation;
use super::saturation::{Consequences, add_clash};
use super::search::{Query, Search};
use super::theory::{Atom, DemandId, Row, Theory};
use crate::deadline::{Deadline, Timeout};
use crate::graph::components;
use crate::ontology::Order;

/// A sum over more atoms of one hierarchy than this is too hard to bound by search alone.
const SEARCHABLE_TERMS: usize = 12;
/// With more atoms in one hierarchy than this, the relaxation is the smaller problem, and goes first.
const VAST_HIERARCHY: usize = 10_000;
/// After this many rounds of single kinds, many are sought at once.
const PATIENCE: usize = 4;

pub struct Kinds<'a> {
    theory: &'a Theory,
    proof: &'a mut Proof,
    consequences: &'a mut Consequences,
    deadline: Deadline<'a>,
    search: Search<'a>,
    /// By atom.
    hierarchies: Vec<u32>,
    /// By atom. All false between uses.
    marks: Vec<bool>,
    pool: Vec<Kind>,
}

impl<'a> Kinds<'a> {
    pub fn new(
        theory: &'a Theory,
        proof: &'a mut Proof,
        consequences: &'a mut Consequences,
        deadline: Deadline<'a>,
    ) -> Self {
        let (search, hierarchies) =
            (Search::new(theory, deadline), theory.hierarchies().into_labeling());
        Self {
            theory,
            proof,
            consequences,
            deadline,
            search,
            marks: vec![false; hierarchies.len()],
            hierarchies,
            pool: Vec::new(),
        }
    }

    /// Empties every dead atom of a part. Returns kinds with which all the others can be populated.
    pub fn settle(&mut self, part: &Part) -> Result<Vec<Kind>, Timeout> {
        self.pool.clear();
        let (mut relaxed_at, mut has_counted, mut setbacks) = (None, false, 0);
        let mut relax = |kinds: &mut Self| {
            let is_fresh =
                relaxed_at.replace(kinds.proof.next_step()) != Some(kinds.proof.next_step());
            Ok(is_fresh && relaxation::refute(kinds.theory, part, kinds.proof, kinds.deadline)?)
        };
        loop {
            self.consequences.follow(self.theory, self.proof);
            self.pool.retain(|kind| kind.atoms.iter().all(|&atom| !self.proof.is_empty(atom)));
            let found_all = self.find_witnesses(part);
            part.atoms.iter().for_each(|&atom| self.marks[atom] = false);
            if !found_all? {
                continue;
            }
            let holders = Holders::new(&self.pool);
            let (cone, rows) = inequalities(self.theory, part, self.proof, &self.pool, &holders);
            if !std::mem::replace(&mut has_counted, true)
                && !cone.fits_uniformly()
                && self.has_vast_hierarchy(part)
            {
                // The kinds would only take up memory, and are quickly found again.
                drop((cone, rows, holders, std::mem::take(&mut self.pool)));
                relax(self)?;
                continue;
            }
            let Answer::Blocked(sums) =
                cone.solve(Effort { wants_values: false, deadline: self.deadline })?
            else {
                if self.chains_end(part, &holders)? {
                    return Ok(std::mem::take(&mut self.pool));
                }
                continue;
            };
            let balances = sums.into_iter().map(|sum| self.add_up(sum, &rows)).collect_vec();
            if balances
                .iter()
                .flat_map(|(_, shares)| shares)
                .any(|share| share.len() > SEARCHABLE_TERMS)
                && relax(self)?
            {
                continue;
            }
            setbacks += 1;
            if setbacks == PATIENCE && self.deal_out(part)? {
                if self.chains_end(part, &Holders::new(&self.pool))? {
                    return Ok(std::mem::take(&mut self.pool));
                }
                continue;
            }
            let mut excluded = Vec::new();
            for (balance, shares) in balances {
                self.price(balance, shares, &holders, &mut excluded)?;
            }
            let excluded: HashSet<u32> = excluded.into_iter().collect();
            self.pool = (0..)
                .zip(self.pool.drain(..))
                .filter(|(number, _)| !excluded.contains(number))
                .map(|(_, kind)| kind)
                .collect();
        }
    }

    /// Deals the relaxation's populations out into kinds, each taking as many objects as are left.
    /// That settles any number of independent choices at once. Returns whether the kinds are a
    /// solution, and if so makes them the witnesses.
    fn deal_out(&mut self, part: &Part) -> Result<bool, Timeout> {
        let populations = relaxation::populations(self.theory, part, self.proof, self.deadline)?;
        let mut left: HashMap<Atom, IBig> = populations.iter().cloned().collect();
        let (mut kinds, mut counts, mut is_spent) =
            (Vec::new(), Vec::new(), vec![false; self.marks.len()]);
        for &(goal, _) in &populations {
            while let Ok(atoms) = self.search.find(
                self.proof,
                Query { goal: Some(goal), avoided: Some(&is_spent), ..Query::default() },
            )? {
                let count = atoms.iter().map(|atom| &left[atom]).min().cloned().unwrap_or_default();
                for &atom in &atoms {
                    let rest = left.entry(atom).or_default();
                    *rest -= &count;
                    is_spent[atom] = rest.is_zero();
                }
                kinds.push(Kind { atoms, is_witness: true });
                counts.push(count);
            }
        }
        let holders = Holders::new(&kinds);
        let covers_all = !populations.is_empty()
            && populations.iter().all(|&(atom, _)| !holders.of(atom).is_empty());
        let is_solution = covers_all
            && inequalities(self.theory, part, self.proof, &kinds, &holders)
                .0
                .is_solved_by(&counts);
        if is_solution {
            self.pool = kinds;
        }
        Ok(is_solution)
    }

    fn has_vast_hierarchy(&self, part: &Part) -> bool {
        let hierarchies =
            || part.atoms.iter().map(|&atom| self.hierarchies[atom]).sorted_unstable();
        part.atoms.len() > VAST_HIERARCHY
            && hierarchies().dedup_with_count().any(|(size, _)| size > VAST_HIERARCHY)
    }

    /// Returns whether every atom that was not empty has one.
    fn find_witnesses(&mut self, part: &Part) -> Result<bool, Timeout> {
        self.deadline.spend(self.pool.iter().map(|kind| kind.atoms.len()).sum())?;
        self.pool
            .iter()
            .filter(|kind| kind.is_witness)
            .flat_map(|kind| &kind.atoms)
            .for_each(|&atom| self.marks[atom] = true);
        let mut found_all = true;
        for &goal in &part.atoms {
            while !self.marks[goal] && !self.proof.is_empty(goal) {
                match self
                    .search
                    .find(self.proof, Query { goal: Some(goal), ..Query::default() })?
                {
                    Ok(atoms) => {
                        atoms.iter().for_each(|&atom| self.marks[atom] = true);
                        self.pool.push(Kind { atoms, is_witness: true });
                    }
                    Err(core) => {
                        add_clash(self.theory, self.proof, goal, core);
                        self.consequences.follow(self.theory, self.proof);
                        found_all = false;
                    }
                }
            }
        }
        Ok(found_all)
    }

    /// A weighted sum of rows, and each hierarchy's share of it.
    fn add_up(&self, mut sum: Vec<Term>, rows: &[Row]) -> (Balance, Vec<Sum>) {
        collect_terms(&mut sum);
        let rows = sum.into_iter().map(|(row, weight)| (rows[row as usize], weight)).collect_vec();
        let terms = rows.iter().flat_map(|(row, weight)| {
            self.theory.terms(*row).map(move |(atom, factor)| (atom, weight * factor))
        });
        let mut total = terms.collect_vec();
        collect_terms(&mut total);
        let (empties, mut total): (Sum, Sum) =
            total.into_iter().partition(|term| self.proof.is_empty(term.0));
        let empties =
            empties.into_iter().filter(|term| term.1 < IBig::ZERO).map(|term| term.0).collect();
        total.sort_by_key(|term| self.hierarchies[term.0]);
        let shares = total
            .chunk_by(|first, second| self.hierarchies[first.0] == self.hierarchies[second.0])
            .map(Vec::from)
            .collect();
        (Balance { rows, empties, parts: Vec::new() }, shares)
    }

    /// Adds kinds with a negative share in a sum. If there is none, each object's share is 0, and
    /// the kinds with a positive one are `excluded`.
    fn price(
        &mut self,
        mut balance: Balance,
        shares: Vec<Sum>,
        holders: &Holders,
        excluded: &mut Vec<u32>,
    ) -> Result<(), Timeout> {
        let mut cores = Vec::new();
        for share in &shares {
            match self
                .search
                .find(self.proof, Query { negative: Some(share), ..Query::default() })?
            {
                Ok(atoms) => self.pool.push(Kind { atoms, is_witness: false }),
                Err(core) => cores.push(core),
            }
        }
        if cores.len() < shares.len() {
            return Ok(());
        }
        for (share, core) in shares.into_iter().zip(cores) {
            let mut totals: HashMap<u32, IBig> = HashMap::default();
            for (atom, weight) in &share {
                holders
                    .of(*atom)
                    .iter()
                    .for_each(|&kind| *totals.entry(kind).or_default() += weight);
            }
            excluded.extend(
                totals.into_iter().filter(|total| total.1 > IBig::ZERO).map(|total| total.0),
            );
            balance.parts.push((self.proof.limits.len().into(), core));
            self.proof.limits.push((share, self.proof.next_step()));
        }
        self.proof.add(Inference::Balance(Box::new(balance)), []);
        Ok(())
    }

    /// Returns whether they do among the witnesses. If not, adds witnesses or empties atoms.
    fn chains_end(&mut self, part: &Part, holders: &Holders) -> Result<bool, Timeout> {
        let orders = Order::STRICT
            .into_iter()
            .filter(|&order| part.demands.iter().any(|&id| self.theory.demands[id].order == order));
        let mut foundations = orders
            .map(|order| Foundation::new(self.theory, &part.demands, order, &self.pool, holders));
        let Some(Foundation { unmet, .. }) =
            foundations.find(|foundation| !foundation.unmet.is_empty())
        else {
            return Ok(true);
        };
        let demands = &self.theory.demands;
        let mut avoided = vec![false; self.marks.len()];
        unmet.iter().for_each(|&id| avoided[demands[id].client] = true);
        let mut cores: HashMap<Atom, Core> = HashMap::default();
        let suppliers = unmet.iter().map(|&id| demands[id].supplier).unique().collect_vec();
        for &supplier in &suppliers {
            match self.search.find(
                self.proof,
                Query { goal: Some(supplier), avoided: Some(&avoided), ..Query::default() },
            )? {
                Ok(atoms) => self.pool.push(Kind { atoms, is_witness: true }),
                Err(core) => _ = cores.insert(supplier, core),
            }
        }
        if cores.len() < suppliers.len() {
            return Ok(false);
        }
        // Each tangle of clients is a fault of its own, or follows from those that it leads to.
        let unmet = unmet.into_iter().unique_by(|&id| demands[id].client).collect_vec();
        let numbers: HashMap<Atom, u32> =
            unmet.iter().map(|&id| demands[id].client).zip(0..).collect();
        let leads = |(&id, from): (&DemandId, u32)| {
            cores[&demands[id].supplier]
                .empties
                .iter()
                .filter_map(|atom| numbers.get(atom))
                .map(move |&to| (from, to))
        };
        let tangles = components(unmet.len(), unmet.iter().zip(0..).flat_map(leads));
        let ordered = tangles.into_iter().zip(unmet).sorted_unstable().collect_vec();
        for tangle in ordered.chunk_by(|first, second| first.0 == second.0) {
            let clients = tangle.iter().map(|&(_, id)| demands[id].client);
            if clients.clone().any(|client| !self.proof.is_empty(client)) {
                let chain = tangle
                    .iter()
                    .map(|&(_, id)| (id, cores[&demands[id].supplier].clone()))
                    .collect();
                self.proof.add(Inference::Endless(chain), clients);
                self.consequences.follow(self.theory, self.proof);
            }
        }
        Ok(false)
    }
}
