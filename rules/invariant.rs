//! The OCL invariants that only count or classify, as clauses over one object.

use std::cell::Cell;

use itertools::Itertools;

use super::clauses::Test;
use super::{Transformation, View, concept, role_towards};
use crate::expression::{Call, Expression, Operator};
use crate::model::{
    Cause, Change, ClassifierId, ConstraintId, Element, Hierarchy, Invariant, LinkCounting,
    PropertyId, PropertyRole, Unchecked, Upper,
};
use crate::ontology::{Axiom, Ontology, Role};

pub const INVARIANT: Transformation = Transformation {
    name: "OCL invariant",
    meaning: "One that only counts the links of `self` or classifies it holds of each object of its context. \
              Any other is listed as not checked, and leaves a pass undecided.",
    owl: "`rdfs:subClassOf` a `owl:unionOf` classes, complements and cardinalities, for each clause",
    apply: invariants,
};

fn invariants(view: &View, ontology: &mut Ontology) {
    for &id in &view.scope.constraints {
        if !view.model[id].is_xor && view.keeps(Cause::Invariant(id)) {
            match axioms(view.hierarchy, view.changes, id) {
                Ok(axioms) => {
                    axioms.into_iter().for_each(|axiom| ontology.add(axiom, [Cause::Invariant(id)]))
                }
                Err(reason) => ontology.unchecked.push(Unchecked {
                    is_formal: !view.model[id].is_informal,
                    ..Unchecked::formal(Element::Constraint(id), reason)
                }),
            }
        }
    }
}

pub fn axioms(
    hierarchy: &Hierarchy,
    changes: &[Change],
    id: ConstraintId,
) -> Result<Vec<Axiom>, &'static str> {
    let mut axioms = Vec::new();
    for invariant in hierarchy.model[id].invariants.as_ref().map_err(|reason| *reason)? {
        let obstacle = Cell::new("it is OCL that does more than count links and classify");
        let translator = Translator { hierarchy, changes, invariant, obstacle };
        let test = translator.test(&invariant.expression);
        let test = test.filter(|_| hierarchy.model.has_objects(invariant.context));
        let clauses = test.ok_or(translator.obstacle.get())?.holds;
        let clauses = clauses.ok_or("it is OCL with too many cases")?;
        axioms.extend(
            clauses
                .into_iter()
                .map(|clause| Axiom::AnyOf(concept(invariant.context), clause.into())),
        );
    }
    Ok(axioms)
}

struct Translator<'a> {
    hierarchy: &'a Hierarchy<'a>,
    changes: &'a [Change],
    invariant: &'a Invariant,
    /// What to say if there is no translation.
    obstacle: Cell<&'static str>,
}

/// The number of links in some roles, and a constant.
type Sum = (Vec<Role>, i128);

impl Translator<'_> {
    fn test(&self, expression: &Expression) -> Option<Test> {
        match expression {
            Expression::Name(name) => name.parse().ok().map(Test::constant),
            Expression::Not(operand) => self.test(operand).map(Test::not),
            Expression::If(parts) => {
                Some(self.test(&parts[0])?.choose(self.test(&parts[1])?, self.test(&parts[2])?))
            }
            Expression::Binary(operator, operands) => self.binary(*operator, operands),
            Expression::Call(call) => self.query(call),
            _ => None,
        }
    }

    fn binary(&self, operator: Operator, [left, right]: &[Expression; 2]) -> Option<Test> {
        if let Some((left, right)) = self.sum(left).zip(self.sum(right)) {
            return compare(operator, left, right);
        }
        let is_null = |operand: &Expression| matches!(operand.name(), Some("null" | "Undefined"));
        let is_equality = matches!(operator, Operator::Equal | Operator::Unequal);
        if is_equality && (is_null(left) || is_null(right)) {
            let is_set = self.is_set(if is_null(left) { right } else { left })?;
            return Some(is_set.equals(operator == Operator::Unequal));
        }
        let (left, right) = (self.test(left)?, self.test(right)?);
        Some(match operator {
            Operator::And => left.and(right),
            Operator::Or => left.or(right),
            Operator::Implies => left.not().or(right),
            Operator::Equal => left.choose(right.clone(), right.not()),
            Operator::Xor | Operator::Unequal => left.choose(right.clone().not(), right),
            _ => return None,
        })
    }

    fn query(&self, call: &Call) -> Option<Test> {
        let is_of_self = call.source.as_ref().is_none_or(|source| self.is_self(source));
        match (&*call.name, call.is_arrow, call.arguments()) {
            (name @ ("isEmpty" | "notEmpty"), true, []) => {
                let (_, role) = self.navigation(call.source.as_ref()?)?;
                Some(Test::at_least(&[role], 1)?.equals(name == "notEmpty"))
            }
            (name @ ("oclIsUndefined" | "isUndefined" | "isDefined"), false, []) => {
                Some(self.is_set(call.source.as_ref()?)?.equals(name == "isDefined"))
            }
            ("oclIsKindOf", false, [class]) if is_of_self => self.class(class).map(Test::is),
            ("oclIsTypeOf", false, [class]) if is_of_self => {
                let model = self.hierarchy.model;
                let class = self.class(class).filter(|&class| !model[class].is_open)?;
                let below = self.hierarchy.below(class).iter().filter(|&&id| {
                    !self.changes.contains(&Change::Remove(Cause::Generalization(id)))
                });
                let subclasses =
                    below.map(|&id| model[id].specific).filter(|&sub| model.has_objects(sub));
                Some(subclasses.fold(Test::is(class), |test, sub| test.and(Test::is(sub).not())))
            }
            _ => None,
        }
    }

    /// Only a single value can be null: a collection never is.
    fn is_set(&self, expression: &Expression) -> Option<Test> {
        let (end, role) = self.navigation(expression)?;
        Test::at_least(&[role], 1)
            .filter(|_| self.hierarchy.model[end].multiplicity.upper <= Upper::Limited(1))
    }

    fn sum(&self, expression: &Expression) -> Option<Sum> {
        match expression {
            Expression::Integer(count) => Some((Vec::new(), (*count).into())),
            Expression::Binary(Operator::Plus, operands) => {
                let (first, second) = (self.sum(&operands[0])?, self.sum(&operands[1])?);
                Some(([first.0, second.0].concat(), first.1 + second.1))
            }
            Expression::Call(call)
                if call.name == "size" && call.is_arrow && call.arguments().is_empty() =>
            {
                Some((vec![self.navigation(call.source.as_ref()?)?.1], 0))
            }
            _ => None,
        }
    }

    fn is_self(&self, expression: &Expression) -> bool {
        expression
            .name()
            .is_some_and(|name| name == "self" || self.invariant.variable.as_deref() == Some(name))
    }

    fn class(&self, expression: &Expression) -> Option<ClassifierId> {
        let inside = Some(Element::Classifier(self.invariant.context));
        let class = self.hierarchy.classifier_called(expression.name()?, inside);
        class.filter(|&class| self.hierarchy.model.has_objects(class))
    }

    /// The far end of one step from `self`, and the role that counts its links.
    fn navigation(&self, expression: &Expression) -> Option<(PropertyId, Role)> {
        let name = match expression {
            Expression::Name(name) if !self.is_self(expression) => name,
            Expression::Call(call)
                if !call.is_arrow
                    && call.arguments.is_none()
                    && self.is_self(call.source.as_ref()?) =>
            {
                &call.name
            }
            _ => return None,
        };
        let (hierarchy, model) = (self.hierarchy, self.hierarchy.model);
        let ancestors = hierarchy.ancestors(self.invariant.context);
        let held = || ancestors.iter().flat_map(|&class| hierarchy.held_by(class)).copied();
        // An end without a name goes by its class, and an association class by its own name.
        let is_implied = |&end: &PropertyId| {
            let PropertyRole::End(association) = model[end].role else { return false };
            let far = model[end].classifier.filter(|_| model[end].label.name.is_empty());
            far.into_iter()
                .chain(model[association].class)
                .any(|class| model.class_name(class).eq_ignore_ascii_case(name))
        };
        let mut ends = held().filter(|&end| model[model[end].label.name] == **name).collect_vec();
        if ends.is_empty() {
            ends.extend(held().filter(is_implied));
        }
        let hides = |end, other| match (model.holder(end), model.holder(other)) {
            (Some(near), Some(far)) => {
                end == other || (near != far && hierarchy.conforms(near, far))
            }
            _ => false,
        };
        let end = ends.iter().copied().find(|&end| ends.iter().all(|&other| hides(end, other)));
        let Some(end) = end else {
            self.obstacle.set("it names a role or attribute that its class lacks, or has twice");
            return None;
        };
        let is_counted =
            !model[end].is_qualified && model.get_link_counting_at(end) == LinkCounting::Uniform;
        Some((end, role_towards(model, end).filter(|_| is_counted)?))
    }
}

fn compare(operator: Operator, left: Sum, right: Sum) -> Option<Test> {
    let is_mirrored = left.0.is_empty();
    let ((roles, added), (others, constant)) =
        if is_mirrored { (right, left) } else { (left, right) };
    let reaches = Test::at_least(&roles, constant - added).filter(|_| others.is_empty())?;
    let exceeds = Test::at_least(&roles, constant - added + 1)?;
    Some(match (operator, is_mirrored) {
        (Operator::Equal, _) => reaches.and(exceeds.not()),
        (Operator::Unequal, _) => reaches.not().or(exceeds),
        (Operator::AtLeast, false) | (Operator::AtMost, true) => reaches,
        (Operator::Greater, false) | (Operator::Less, true) => exceeds,
        (Operator::Less, false) | (Operator::Greater, true) => reaches.not(),
        (Operator::AtMost, false) | (Operator::AtLeast, true) => exceeds.not(),
        _ => return None,
    })
}
