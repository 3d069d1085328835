//! Parses the bodies of constraints as OCL, and finds the class that each is about.

use std::cell::OnceCell;

use itertools::Itertools;

use super::{Item, Linker};
use crate::expression::{Expression, Operator, Tokens};
use crate::model::{ByName, ConstraintId, Element, Invariant};
use crate::read::ocl::{Context, Declaration, DeclarationKind, parse_document};
use crate::read::vocabulary::Feature;

impl Linker<'_> {
    pub(super) fn parse_constraint(
        &mut self,
        item: Item,
        id: ConstraintId,
        by_name: &OnceCell<ByName>,
    ) {
        let is_derivation = [item]
            .into_iter()
            .chain(self.referents(item, Feature::Subject))
            .collect_vec()
            .into_iter()
            .any(|item| {
                (self.element(item).is_none()
                    || matches!(self.element(item), Some(Element::Property(_))))
                    && self.flag(item, Feature::IsDerived)
            });
        let (model, constraint) = (&self.model, &self.model[id]);
        let (body, language) = (&model[constraint.body], self.get_specification(item).1);
        let document = parse_document(body);
        let has_clauses = document.has_clause;
        let mut declarations = document.declarations;
        if !has_clauses {
            let get_text = |feature| Some(self.text(item, feature)).filter(|text| !text.is_empty());
            let context = get_text(Feature::Context)
                .map(|class| Context { class, variable: get_text(Feature::Variable) });
            let kind =
                if is_derivation { DeclarationKind::Other } else { DeclarationKind::Invariant };
            declarations.push(Declaration { kind, context, name: "", body, whole: body });
        }
        let around = constraint.label.namespace;
        let classes =
            constraint.constrained.iter().chain(&around).filter_map(|element| element.classifier());
        let implied = classes.unique().exactly_one().ok();
        let to_invariant = |declaration: &Declaration| {
            let expression = Expression::parse(Tokens::ocl(declaration.body));
            let expression = match declaration.kind {
                DeclarationKind::Invariant => {
                    expression.ok_or("it is OCL that could not be parsed")?
                }
                DeclarationKind::Other => {
                    return Err(
                        "it is OCL that derives a value, or is not about each single object",
                    );
                }
            };
            let context = match declaration.context {
                None => implied,
                Some(Context { class, .. }) => {
                    let by_name = by_name.get_or_init(|| model.classifiers_by_name());
                    model.nearest_called(
                        by_name,
                        class,
                        implied.map(Element::Classifier).or(around),
                    )
                }
            };
            Ok(Invariant {
                context: context.ok_or("it cannot be told which class it is about")?,
                variable: declaration
                    .context
                    .and_then(|context| context.variable)
                    .map(String::from),
                expression,
                text: declaration.body.into(),
            })
        };
        let mut invariants = declarations.iter().map(to_invariant).collect::<Result<Vec<_>, _>>();
        let is_informal = match language {
            _ if has_clauses => false,
            "" => !looks_like_ocl(body),
            _ => body.is_empty() || !language.to_lowercase().contains("ocl"),
        };
        if is_informal && invariants.is_err() {
            invariants = Err("it is prose, or is in a language other than OCL");
        }
        let constraint = &mut self.model.constraints[id];
        (constraint.invariants, constraint.is_informal) = (invariants, is_informal);
    }
}

/// Tells OCL, broken or not, from prose in a constraint that states no language.
fn looks_like_ocl(body: &str) -> bool {
    let has_collection_call = body
        .split("->")
        .skip(1)
        .any(|rest| rest.trim_start().trim_start_matches(char::is_alphabetic).starts_with('('));
    has_collection_call
        || body.contains("self.")
        || Expression::parse(Tokens::ocl(body)).is_some_and(|expression| is_condition(&expression))
}

/// Words such as `read or write` parse too, but compare and call nothing.
fn is_condition(expression: &Expression) -> bool {
    use Operator::*;
    match expression {
        Expression::Binary(Equal | Unequal | Less | AtMost | Greater | AtLeast | Implies, _) => {
            true
        }
        Expression::Binary(And | Or | Xor, operands) => operands.iter().any(is_condition),
        Expression::Not(operand) => is_condition(operand),
        Expression::Call(call) => call.source.is_some() && call.arguments.is_some(),
        Expression::If(_) | Expression::Let(..) => true,
        _ => false,
    }
}
