//! Good evidence must pass, and the same evidence must fail once it is damaged.

use super::{check_instance, check_proof};
use crate::deadline::Deadline;
use crate::ontology::{Axiom, Concept, Condition, Entity, Order, Relation, Role, Signature};
use crate::reason::instance::{Instance, Link, Sample, sample};
use crate::reason::parts::hard_parts;
use crate::reason::proof::{Inference, Proof};
use crate::reason::relaxation;
use crate::reason::run::Run;
use crate::reason::theory::{Reading, Theory};

const A: Concept = Concept(0);
const B: Concept = Concept(1);
const C: Concept = Concept(2);

fn role(relation: u32, end: u32) -> Role {
    Role { relation: Relation(relation), end }
}

/// Each `from` has exactly `fan` of `to`, and each `to` one `from`.
fn fans(relation: u32, from: Concept, to: Concept, fan: u64) -> Vec<Axiom> {
    let signature = Signature {
        relation: Relation(relation),
        ends: [from, to].into_iter().collect(),
        class: None,
        is_unique: true,
    };
    let bounds = [(0, fan), (1, 1)].map(|(end, count)| {
        [Axiom::AtLeast(role(relation, end), count), Axiom::AtMost(role(relation, end), count)]
    });
    [Axiom::Relates(signature.into())].into_iter().chain(bounds.into_iter().flatten()).collect()
}

/// B and C are disjoint kinds of A, and there is one of each for every A.
fn overfull() -> Vec<Axiom> {
    let hierarchy = vec![
        Axiom::SubClass { sub: B, sup: A },
        Axiom::SubClass { sub: C, sup: A },
        Axiom::Disjoint([B, C].into()),
    ];
    [hierarchy, fans(0, A, B, 1), fans(1, A, C, 1)].concat()
}

fn run(axioms: &[Axiom]) -> Run {
    Run::new(Theory::new(axioms, &Reading::Loose), Deadline::default())
}

/// Asserts that a proof passes, and fails once its first step of some form has been damaged.
macro_rules! assert_rejected {
    ($theory:expr, $proof:expr, $step:pat => $damage:expr) => {{
        assert_eq!(check_proof(&$theory, &$proof), Ok(()));
        let mut damaged = $proof.clone();
        let is_damaged = damaged.steps.iter_mut().any(|step| {
            let $step = step else { return false };
            $damage;
            true
        });
        assert!(is_damaged && check_proof(&$theory, &damaged).is_err());
    }};
}

#[test]
fn a_cycle_must_close_and_fall_short() {
    let Run { theory, proof, .. } = run(&[fans(0, A, B, 2), fans(1, A, B, 1)].concat());
    assert_rejected!(theory, proof, Inference::Cycle(ratios) => *ratios = ratios[..1].into());
    let balanced = Theory::new(&[fans(0, A, B, 2), fans(1, A, B, 2)].concat(), &Reading::Loose);
    assert!(check_proof(&balanced, &proof).is_err());
}

#[test]
fn a_clash_needs_all_its_rules() {
    let Run { theory, proof, .. } = run(&[
        Axiom::SubClass { sub: C, sup: A },
        Axiom::SubClass { sub: C, sup: B },
        Axiom::Disjoint([A, B].into()),
    ]);
    assert_rejected!(theory, proof, Inference::Clash(core) => core.rules.pop());
}

#[test]
fn a_balance_needs_its_weights_and_its_reasons() {
    let Run { theory, proof, .. } = run(&overfull());
    assert_rejected!(theory, proof, Inference::Balance(balance) => balance.rows[0].1 *= 2);
    assert_rejected!(theory, proof, Inference::Balance(balance) => balance.parts[0].1.rules.clear());
}

#[test]
fn a_count_must_add_up() {
    let theory = Theory::new(&overfull(), &Reading::Loose);
    let (part, mut proof) = (&hard_parts(&theory, &[])[0], Proof::new(&theory));
    assert!(relaxation::refute(&theory, part, &mut proof, Deadline::default()).unwrap());
    assert_rejected!(theory, proof, Inference::Count(count) => count.inequalities.pop());
    assert_rejected!(theory, proof, Inference::Count(count) => count.inequalities[0].1 *= -1);
}

#[test]
fn an_endless_chain_must_return() {
    let creates = |client, supplier| Axiom::Depends { order: Order::Creation, client, supplier };
    let Run { theory, proof, .. } =
        run(&[creates(A, B), creates(B, C), Axiom::SubClass { sub: C, sup: A }]);
    assert_rejected!(theory, proof, Inference::Endless(chain) => chain[1].1.rules.clear());
}

#[test]
fn a_consequence_must_follow_what_it_rests_on() {
    let Run { theory, mut proof, .. } = run(&[fans(0, A, A, 2), fans(1, A, B, 1)].concat());
    let (inference, emptied) = (proof.steps.remove(1), proof.conclusions[1usize].to_vec());
    let mut premature = Proof::new(&theory);
    premature.add(inference, emptied);
    assert!(check_proof(&theory, &premature).is_err());
}

#[test]
fn a_damaged_instance_is_rejected() {
    let owned = Axiom::Owner { role: role(0, 1), family: Relation(0) };
    let axioms = [
        fans(0, A, B, 2),
        vec![owned, Axiom::SubClass { sub: B, sup: C }, Axiom::Disjoint([A, C].into())],
    ]
    .concat();
    let Ok(Sample::Instance(good)) =
        sample(&axioms, &[Entity::Concept(A)].into_iter().collect(), 100, Deadline::default())
    else {
        panic!()
    };
    assert!(check_instance(&axioms, &good).is_ok());
    let damages: [fn(&mut Instance); 5] = [
        |instance| _ = instance.links.pop(),
        |instance| instance.links.push(instance.links[0].clone()),
        |instance| instance.links[0].ends.reverse(),
        |instance| {
            instance.objects.iter_mut().for_each(|classes| classes.retain(|&class| class != C))
        },
        |instance| instance.objects.iter_mut().for_each(|classes| classes.push(C)),
    ];
    for damage in damages {
        let mut damaged = good.clone();
        damage(&mut damaged);
        assert!(check_instance(&axioms, &damaged).is_err());
    }
}

#[test]
fn each_axiom_can_reject_an_instance() {
    let link = |relation, ends: [u32; 2]| Link {
        relation: Relation(relation),
        ends: ends.into_iter().collect(),
        object: None,
    };
    let instance = Instance {
        objects: vec![vec![A], vec![A]],
        links: vec![link(0, [0, 1]), link(0, [1, 0]), link(1, [0, 1])],
    };
    let [all, one] = [role(0, 0), role(1, 0)];
    let broken = [
        Axiom::Owner { role: all, family: Relation(0) },
        Axiom::Exclusive(A, [all, one].into()),
        Axiom::DisjointRoles([all, one].into()),
        Axiom::SubRole { narrow: all, wide: one },
        Axiom::Redefines { narrow: one, wide: all },
        Axiom::AnyOf(A, [Condition::Is(B), Condition::AtLeast(one, 1)].into()),
        Axiom::Depends { order: Order::Creation, client: A, supplier: A },
    ];
    let signatures = [fans(0, A, A, 1).remove(0), fans(1, A, A, 1).remove(0)];
    assert!(check_instance(&signatures, &instance).is_ok());
    for axiom in broken {
        assert!(
            check_instance(&[&signatures[..], std::slice::from_ref(&axiom)].concat(), &instance)
                .is_err(),
            "{axiom:?}"
        );
    }
}
