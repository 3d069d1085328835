//! Tells a critical cycle as a chain of ratios between classes.

use std::collections::BTreeMap;

use dashu_base::Gcd;
use itertools::Itertools;

use super::conflict::Conflict;
use super::facts::{describe, fact, sentence};
use crate::english::{counted, plural};
use crate::finding::Remark;
use crate::model::{Cause, ClassifierId, Element, Model, PropertyId};
use crate::ontology::{Entity, Role};
use crate::reason::{Argument, Basis, Bound, Meaning};
use crate::rules::{element, end_of, player};

/// A longer cycle is summarised around the links that break the balance.
const MAX_HOPS: usize = 8;

/// `least * |from| <= most * |to|`, between two classes.
struct Hop {
    from: ClassifierId,
    to: ClassifierId,
    least: u64,
    most: u64,
    basis: Basis,
    limiter: Option<Cause>,
}

/// None, unless bounds, compositions and generalizations are all that the cycle needs.
pub fn tell(model: &Model, conflict: &Conflict, subject: Element) -> Option<Vec<Remark>> {
    let Argument::Cycle(bounds) = &conflict.argument else { return None };
    let mut hops: Vec<Hop> = bounds
        .iter()
        .zip(&conflict.limiters)
        .map(|(bound, &limiter)| hop(model, bound, limiter))
        .collect::<Option<_>>()?;
    hops.retain(|hop| hop.from != hop.to || matches!(hop.basis, Basis::Links(..)));
    let told: usize = hops.iter().map(|hop| causes(model, hop).into_iter().flatten().count()).sum();
    let is_plain = |cause: &Cause| {
        matches!(
            cause,
            Cause::Lower(_) | Cause::Upper(_) | Cause::Composition(_) | Cause::Generalization(_)
        )
    };
    let is_drawn = |hop: &Hop| match causes(model, hop)[0] {
        Some(Cause::Lower(end)) => model[end].multiplicity.lower == hop.least,
        _ => true,
    };
    if told < conflict.causes.len()
        || !conflict.causes.iter().all(is_plain)
        || !hops.iter().all(is_drawn)
    {
        return None;
    }
    let start = hops.iter().position(|hop| hop.least > hop.most)?;
    hops.rotate_left(start);
    let is_long = hops.len() > MAX_HOPS;
    let runs =
        hops.chunk_by(|first, second| is_long && ratio(first) == ratio(second)).collect_vec();
    let mut remarks =
        runs.iter().take(2 * MAX_HOPS).flat_map(|run| tell_run(model, run)).collect_vec();
    let untold: usize = runs.iter().skip(2 * MAX_HOPS).map(|run| run.len()).sum();
    remarks.extend((untold > 0).then(|| {
        Remark::new(format!("{untold} more links lead back to the start; JSON lists them all"), [])
    }));
    let class = plural(&model.class_name(hops[0].from));
    let also = match subject {
        Element::Classifier(_) => String::new(),
        links => format!(", and so no link of {}", describe(model, links)),
    };
    remarks.push(Remark::new(format!("Together, that asks for more {class} than there are {class}, so there can be none{also}"), []));
    Some(remarks)
}

/// Why a population must be large: bounds that each multiply it.
pub fn growth(model: &Model, bounds: &[Bound]) -> Vec<Remark> {
    let hops = bounds.iter().filter_map(|bound| {
        let mut hop = hop(model, bound, None)?;
        if let Basis::Links([_, supply @ Role { end: 0 | 1, .. }], _) = bound.basis {
            let is_drawn =
                |&end: &PropertyId| model[end].multiplicity.upper.limit() == Some(bound.most);
            hop.limiter = end_of(model, supply.inverse())
                .filter(is_drawn)
                .map(Cause::Upper)
                .or(end_of(model, supply).map(Cause::Composition));
        }
        Some(hop)
    });
    let hops = hops.collect_vec();
    hops.chunk_by(|first, second| ratio(first) == ratio(second))
        .take(MAX_HOPS)
        .flat_map(|run| tell_run(model, run))
        .collect()
}

/// The product of a cycle's `most / least`, which is below 1. It only guides repairs.
pub fn shortfall(bounds: &[Bound]) -> f64 {
    let mut exponents: BTreeMap<u64, i32> = BTreeMap::new();
    for bound in bounds.iter().filter(|bound| bound.least != bound.most) {
        *exponents.entry(bound.most).or_default() += 1;
        *exponents.entry(bound.least).or_default() -= 1;
    }
    exponents
        .into_iter()
        .map(|(count, exponent)| f64::from(exponent) * (count as f64).ln())
        .sum::<f64>()
        .exp()
}

fn hop(model: &Model, bound: &Bound, limiter: Option<Cause>) -> Option<Hop> {
    let class = |meaning| match meaning {
        Meaning::Class(concept) => element(Entity::Concept(concept)).classifier(),
        Meaning::Links(role, _) => player(model, role),
        Meaning::Auxiliary => None,
    };
    let Bound { least, most, basis, .. } = *bound;
    let hop = Hop { from: class(bound.from)?, to: class(bound.to)?, least, most, basis, limiter };
    (!matches!(basis, Basis::SomeLinks(_))).then_some(hop)
}

/// The causes of a hop's `least` and `most`. The side of an association class has none.
fn causes(model: &Model, hop: &Hop) -> [Option<Cause>; 2] {
    match hop.basis {
        Basis::Links([demand, _], _) if demand.end < 2 => {
            [end_of(model, demand.inverse()).map(Cause::Lower), hop.limiter]
        }
        _ => [None, hop.limiter],
    }
}

fn ratio(hop: &Hop) -> (u64, u64) {
    let divisor = hop.least.gcd(hop.most);
    (hop.least / divisor, hop.most / divisor)
}

fn tell_run(model: &Model, run: &[Hop]) -> Vec<Remark> {
    let [first, _, .., last] = run else {
        return run.iter().map(|hop| tell_hop(model, hop)).collect();
    };
    let ends = [last.to, first.to].map(|class| model.class_name(class));
    let consequence = match ratio(first) {
        (1, 1) => {
            format!("so there are at least as many {} as {}", plural(&ends[0]), plural(&ends[1]))
        }
        (least, most) => {
            format!("so each of them multiplies the number of objects by {least}/{most} at least")
        }
    };
    let rest = format!(
        "{} more links of the same ratio lead from {} to {}",
        run.len() - 1,
        ends[1],
        ends[0]
    );
    vec![tell_hop(model, first), Remark { consequence: Some(consequence), ..Remark::new(rest, []) }]
}

fn tell_hop(model: &Model, hop: &Hop) -> Remark {
    let (from, to) = (model.class_name(hop.from), model.class_name(hop.to));
    let causes = causes(model, hop);
    let clauses = match (hop.basis, causes.map(|cause| cause.map(|cause| fact(model, cause)))) {
        (Basis::Inclusion(_), [_, inclusion]) => inclusion.unwrap_or_default(),
        (_, [least, most]) => {
            let most = match hop.limiter {
                Some(Cause::Composition(_)) => {
                    Some(format!("each {to} is a part of one {from} at most"))
                }
                _ => most,
            };
            let [least, most] = [(least, &from), (most, &to)].map(|(clause, class)| {
                clause.unwrap_or_else(|| format!("each {class} is exactly one link"))
            });
            format!("{least}, and {most}")
        }
    };
    let consequence = match ratio(hop) {
        (1, 1) => format!("so there are at least as many {} as {}", plural(&to), plural(&from)),
        (least, 1) => format!("so there are at least {} per {from}", counted(least, &to)),
        (1, most) => format!("so there are at most {} per {to}", counted(most, &from)),
        (least, most) => format!(
            "so there are at least {} for every {}",
            counted(least, &to),
            counted(most, &from)
        ),
    };
    Remark {
        consequence: Some(consequence),
        ..Remark::new(sentence(clauses), causes.into_iter().flatten().map(Cause::element))
    }
}
