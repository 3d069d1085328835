//! Tells a conflict as sentences that a modeller can check by hand.

use itertools::Itertools;

use super::conflict::Conflict;
use super::cycle;
use super::facts::{describe, remark};
use crate::english::{a, plural};
use crate::finding::Remark;
use crate::model::{Cause, Element, Model};
use crate::ontology::{Entity, Order, Relation, Role};
use crate::reason::{Argument, Basis, Bound, Meaning, Tally};
use crate::rules::{element, player};

/// The most sentences of one kind. The causes themselves are never cut.
const MAX_REMARKS: usize = 16;

pub fn tell(model: &Model, conflict: &Conflict, subject: Element) -> Vec<Remark> {
    if let Some(remarks) = cycle::tell(model, conflict, subject) {
        return remarks;
    }
    let mut remarks = facts(model, &conflict.causes);
    let mut say = |text: String| remarks.push(Remark::new(text, []));
    let victim = match subject {
        Element::Classifier(_) => model.name(subject).into(),
        links => format!("link of {}", describe(model, links)),
    };
    let has = |is_it: fn(&Cause) -> bool| conflict.causes.iter().any(is_it);
    if has(|cause| matches!(cause, Cause::Composition(_)))
        && !matches!(conflict.argument, Argument::Endless(Order::Ownership))
    {
        say("A part has one owner at most, through one composition".into());
    }
    match &conflict.argument {
        Argument::Clash => say(format!("All of this cannot hold once there is {}", a(&victim))),
        Argument::Cases => say(format!(
            "However many objects stand at the ends of the n-ary associations, this leaves no room for {}",
            a(&victim)
        )),
        Argument::Endless(order) => {
            let chain = match order {
                Order::Ownership => "owners never reaches an object that has none",
                Order::Derivation => "derivations never reaches a source",
                _ => "creations never ends",
            };
            say(format!("So the chain of {chain}"));
        }
        Argument::Cycle(bounds) => {
            let counted = bounds.iter().filter_map(as_tally).collect_vec();
            counted.iter().take(MAX_REMARKS).for_each(|tally| say(count(model, tally)));
            say(format!(
                "Taken in turn, these counts ask for more objects than there are, unless there is no {victim}"
            ));
        }
        Argument::Count(tallies, more) => {
            tallies.iter().for_each(|tally| say(count(model, tally)));
            let more =
                if *more > 0 { format!(" with {more} more like them") } else { String::new() };
            say(format!("Added up{more}, these counts leave no room for {}", a(&victim)));
        }
    }
    remarks
}

/// A sentence for each cause, or for each run of causes in one association.
pub fn facts(model: &Model, causes: &[Cause]) -> Vec<Remark> {
    let links = |cause: Cause| match cause.element() {
        Element::Property(end) => model.relationship(end),
        other => other,
    };
    // A composition and the bound at its diamond make one sentence.
    let rank = |cause: &Cause| match *cause {
        Cause::Composition(_) => 0,
        Cause::Lower(end)
            if model
                .opposite(end)
                .is_some_and(|part| causes.contains(&Cause::Composition(part))) =>
        {
            1
        }
        _ => 2,
    };
    let shown = &causes[..causes.len().min(3 * MAX_REMARKS)];
    let groups = shown.iter().map(|&cause| links(cause)).unique().take(MAX_REMARKS);
    let groups = groups
        .map(|group| {
            shown
                .iter()
                .copied()
                .filter(|&cause| links(cause) == group)
                .sorted_by_key(rank)
                .collect_vec()
        })
        .collect_vec();
    let untold = causes.len() - groups.iter().map(Vec::len).sum::<usize>();
    let mut remarks = groups
        .iter()
        .flat_map(|group| group.chunks(2))
        .map(|causes| remark(model, causes))
        .collect_vec();
    remarks.extend((untold > 0).then(|| {
        Remark::new(format!("{untold} more constraints take part; JSON lists them all"), [])
    }));
    remarks
}

fn as_tally(bound: &Bound) -> Option<Tally> {
    let (Basis::Links([Role { relation, .. }, _], _) | Basis::SomeLinks(relation)) = bound.basis
    else {
        return None;
    };
    Some(Tally {
        relation,
        weight: 1.into(),
        needed: vec![(bound.from, bound.least)],
        offered: vec![(bound.to, bound.most)],
    })
}

fn count(model: &Model, tally: &Tally) -> String {
    let term = |&(meaning, factor): &(Meaning, u64)| match factor {
        1 => objects(model, meaning),
        _ => format!("{factor} × {}", objects(model, meaning)),
    };
    let sum = |terms: &[(Meaning, u64)]| {
        if terms.is_empty() { "0".into() } else { terms.iter().map(term).join(" + ") }
    };
    let weight = if tally.weight.is_one() {
        String::new()
    } else {
        format!(", taken {} times", tally.weight)
    };
    format!(
        "Counting the links of {}: {} ≤ {}{weight}",
        relation_name(model, tally.relation),
        sum(&tally.needed),
        sum(&tally.offered)
    )
}

fn relation_name(model: &Model, relation: Relation) -> String {
    describe(model, element(Entity::Relation(relation)))
}

/// The objects that an atom stands for, in the plural.
fn objects(model: &Model, meaning: Meaning) -> String {
    match meaning {
        Meaning::Class(concept) => plural(&model.name(element(Entity::Concept(concept)))),
        Meaning::Links(role, count) => {
            let class = player(model, role)
                .map_or("objects".into(), |class| plural(&model.class_name(class)));
            let links = if count == 1 { "a link".into() } else { format!("{count} links or more") };
            format!("{class} with {links} in {}", relation_name(model, role.relation))
        }
        Meaning::Auxiliary => "objects that have such a link".into(),
    }
}
