//! What each cause says, as a clause that starts in lower case.

use std::fmt::Display;

use itertools::Itertools;

use crate::english::{a, counted, list, plural};
use crate::finding::Remark;
use crate::model::{
    Cause, ClassifierId, ClassifierKind, DependencyKind, Element, Hierarchy, Invariant, Model,
    PropertyId, PropertyRole, SetId, Upper, XorSemantics,
};

pub fn fact(model: &Model, cause: Cause) -> String {
    let name = |class: ClassifierId| model.class_name(class);
    match cause {
        Cause::Lower(end) => {
            let bound =
                bound(model, end, "at least", Upper::Limited(model[end].multiplicity.lower));
            let runs_out = model.class_at(end).is_none() && !model[end].multiplicity.is_inverted();
            match runs_out.then(|| Hierarchy::new(model).count_values(end)).flatten() {
                Some(0) => format!("{bound}, but {} has no literals", model.type_name(end)),
                Some(count) => {
                    format!(
                        "{bound}, all distinct, but {} has only {}",
                        model.type_name(end),
                        counted(count, "value")
                    )
                }
                None => bound,
            }
        }
        Cause::Upper(end) => bound(model, end, "at most", model[end].multiplicity.upper),
        Cause::Composition(end) => {
            let (part, whole) = (a(&model.type_name(end)), a(&holder(model, end)));
            format!("{part} that {whole} has{} is a part of it", as_role(model, end))
        }
        Cause::Subsets(end) | Cause::Redefines(end) => {
            refinement(model, end, matches!(cause, Cause::Redefines(_)))
        }
        Cause::Disjoint(set) => format!(
            "no object is more than one of {}",
            list(subclasses(model, set).into_iter().map(name), "and")
        ),
        Cause::Covering(set) => {
            let general = model[model[set].members[0]].general;
            format!(
                "every {} is {}",
                name(general),
                list(subclasses(model, set).into_iter().map(|sub| a(&name(sub))), "or")
            )
        }
        Cause::Abstract(class) => {
            let kind = if model[class].kind == ClassifierKind::Interface {
                "an interface"
            } else {
                "abstract"
            };
            format!("{} is {kind}, so each of its objects belongs to a subclass", name(class))
        }
        Cause::Xor(xor) => {
            let alternatives = model[xor]
                .constrained
                .iter()
                .filter_map(|&listed| model.links_of(listed))
                .unique()
                .collect_vec();
            let demand = match (model[xor].choice, model.xor) {
                (Some(class), _) => format!("the «Union» {} asks for exactly", name(class)),
                (None, XorSemantics::ExactlyOne) => "an xor asks for exactly".into(),
                (None, XorSemantics::AtMostOne) => "an xor allows at most".into(),
            };
            let names = alternatives.into_iter().map(|links| describe(model, links));
            format!("{demand} one of {}", list(names, "and"))
        }
        Cause::Invariant(id) => {
            let told = |invariant: &Invariant| {
                let text = invariant.text.split_whitespace().join(" ");
                format!("each {} must meet `{text}`", name(invariant.context))
            };
            model[id].invariants.iter().flatten().map(told).join(", and ")
        }
        Cause::Dependency(id) => {
            let verb = if model[id].kind == DependencyKind::Derive {
                "is derived from"
            } else {
                "creates"
            };
            let clients = list(model[id].clients.iter().map(|&client| model.name(client)), "and");
            format!(
                "each {clients} {verb} {}",
                list(model[id].suppliers.iter().map(|&supplier| a(&model.name(supplier))), "and")
            )
        }
        Cause::Generalization(id) => {
            format!("every {} is {}", name(model[id].specific), a(&name(model[id].general)))
        }
    }
}

/// One or more causes as a sentence.
pub fn remark(model: &Model, causes: &[Cause]) -> Remark {
    let clauses = match *causes {
        [Cause::Composition(part), Cause::Lower(whole)]
            if model.opposite(part) == Some(whole) && model[whole].multiplicity.lower == 1 =>
        {
            must_be_part(model, part, whole)
        }
        _ => causes.iter().map(|&cause| fact(model, cause)).join(", and "),
    };
    Remark::new(sentence(clauses), causes.iter().map(|cause| cause.element()))
}

/// A composition together with the lower bound at its diamond.
pub fn must_be_part(model: &Model, part: PropertyId, whole: PropertyId) -> String {
    let is_assumed = model[whole].multiplicity.is_assumed;
    let assumed =
        if is_assumed { " (assumed: no multiplicity is stated at the diamond)" } else { "" };
    format!(
        "each {} must be a part of {}{}{assumed}",
        model.type_name(part),
        a(&model.type_name(whole)),
        as_role(model, part)
    )
}

/// Only the words that we start clauses with are capitalised: a name keeps its case.
pub fn sentence(clause: String) -> String {
    let is_ours = ["each ", "every ", "a ", "an ", "no ", "for ", "the "]
        .iter()
        .any(|word| clause.starts_with(word));
    if is_ours { clause[..1].to_uppercase() + &clause[1..] } else { clause }
}

/// An association by its name or, where it has none, by a role that finds it.
pub fn describe(model: &Model, links: Element) -> String {
    let named_end = match links {
        Element::Association(id) if model[id].label.name.is_empty() => {
            model[id].ends.iter().rfind(|&&end| !model[end].label.name.is_empty())
        }
        _ => None,
    };
    model.title(named_end.map_or(links, |&end| Element::Property(end))).into()
}

fn holder(model: &Model, end: PropertyId) -> String {
    model.holder(end).map_or("?".into(), |holder| model.class_name(holder).into())
}

fn bound(model: &Model, end: PropertyId, comparison: &str, count: Upper) -> String {
    let multiplicity = &model[end].multiplicity;
    let assumed =
        if multiplicity.is_assumed { " (assumed: no multiplicity is stated)" } else { "" };
    let amount = match multiplicity.gaps[..] {
        [] if count == Upper::Limited(0) => partners(model, end, "no"),
        [] => format!("{comparison} {}{assumed}", partners(model, end, count)),
        _ => partners(model, end, multiplicity),
    };
    match model[end].role {
        PropertyRole::End(association) if model[association].ends.len() > 2 => {
            let others = model[association]
                .ends
                .iter()
                .filter(|&&other| other != end)
                .map(|&other| model.type_name(other))
                .collect_vec();
            format!("each combination of {} has {amount}", list(others.iter(), "and"))
        }
        _ => format!("each {} has {amount}", holder(model, end)),
    }
}

/// `3 Researchers as referee`.
fn partners(model: &Model, end: PropertyId, count: impl Display) -> String {
    counted(count, &model.type_name(end)) + &as_role(model, end)
}

/// ` as referee`, unless the role only repeats its class.
fn as_role(model: &Model, end: PropertyId) -> String {
    let (class, role) = (model.type_name(end).to_lowercase(), &model[model[end].label.name]);
    let bare = role.trim_matches('_').to_lowercase();
    if bare.is_empty() || bare == class || bare == plural(&class) {
        String::new()
    } else {
        format!(" as {role}")
    }
}

fn refinement(model: &Model, end: PropertyId, redefines: bool) -> String {
    let stated = model
        .refinements
        .iter()
        .filter(|refinement| refinement.narrow == end && refinement.redefines == redefines);
    let mut wider = stated
        .map(|refinement| model.title(Element::Property(refinement.wide)).into_owned())
        .collect_vec();
    let links = model.relationship(end);
    let is_stated = !wider.is_empty();
    let generals = model
        .specializations
        .iter()
        .filter(|pair| !redefines && !is_stated && Element::Association(pair.0) == links);
    wider.extend(generals.map(|pair| describe(model, Element::Association(pair.1))));
    let (narrow, wider) = (model.title(Element::Property(end)), list(wider.iter(), "and"));
    if redefines {
        format!(
            "{narrow} redefines {wider}, so for {} they are the same links",
            a(&holder(model, end))
        )
    } else {
        format!("every link of {narrow} is also one of {wider}")
    }
}

fn subclasses(model: &Model, set: SetId) -> Vec<ClassifierId> {
    model[set].members.iter().map(|&member| model[member].specific).unique().collect()
}
