//! PlantUML's class diagrams, after preprocessing.

mod grammar;
mod link;
mod tokens;

use super::builder::Builder;
use super::diagram::{Diagram, Fault};
use super::statements::{Statement, parse_statements};
use crate::read::bounds::is_multiplicity;
use crate::read::grammar::parse_prefix;
use crate::read::vocabulary::Kind;

type Statements<'a> = Vec<(Option<Statement<'a>>, &'a str)>;

/// What a statement shows about the kind of its diagram. A later variant outweighs an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    None,
    /// A message, or a statement that is not understood.
    SuggestsOther,
    /// A link that is no message.
    SuggestsClasses,
    /// A statement of another kind of diagram.
    ShowsOther,
    ShowsClasses,
}

/// One diagram for each page, or none if it is of another kind. Where `has_omissions`, the text that
/// shows its kind may be missing.
pub fn parse(text: &str, has_omissions: bool) -> Result<Vec<Diagram<'_>>, Fault<'_>> {
    let statements = list_statements(text);
    let is_class_diagram =
        match statements.iter().map(weigh_statement).max().unwrap_or(Evidence::None) {
            Evidence::None => has_omissions,
            evidence => matches!(evidence, Evidence::SuggestsClasses | Evidence::ShowsClasses),
        };
    if !is_class_diagram {
        return Ok(Vec::new());
    }
    let start_page = |start| {
        let mut diagram = Diagram::new(start);
        diagram.names.separator = Some(".");
        Builder::new(diagram)
    };
    let (mut pages, mut builder) = (Vec::new(), start_page(text));
    for (statement, source) in statements {
        if matches!(statement, Some(Statement::NewPage)) {
            pages.push(std::mem::replace(&mut builder, start_page(source)).finish());
        }
        builder.add(statement, source)?;
    }
    pages.push(builder.finish());
    Ok(pages)
}

/// Whether text without a marker or an extension is PlantUML beyond doubt: `A=B` is a link too.
pub fn is_diagram_fragment(text: &str) -> bool {
    let statements = list_statements(text);
    let has_links = statements
        .iter()
        .any(|entry| matches!(entry.0, Some(Statement::Link(_) | Statement::Member { .. })));
    let is_specific = |entry: &(Option<Statement>, &str)| match &entry.0 {
        Some(Statement::Link(link)) => link.is_class_specific(),
        other => matches!(other, Some(Statement::Class(_))),
    };
    statements.iter().all(|entry| entry.0.is_some())
        && (!has_links || statements.iter().any(is_specific))
}

fn list_statements(text: &str) -> Statements<'_> {
    parse_statements(text, tokens::blank, grammar::statement, grammar::skip_statement).collect()
}

fn weigh_statement((statement, source): &(Option<Statement>, &str)) -> Evidence {
    match statement {
        Some(Statement::Class(class)) if class.kind == Kind::Other => Evidence::ShowsOther,
        Some(Statement::Class(class))
            if !class.is_generic || class.body.is_some() || !class.supertypes.is_empty() =>
        {
            Evidence::ShowsClasses
        }
        Some(Statement::Link(link)) if link.sides.iter().any(|side| side.end.is_counted()) => {
            Evidence::ShowsClasses
        }
        Some(Statement::Link(link)) if link.is_message() => Evidence::SuggestsOther,
        Some(Statement::Link(_) | Statement::Lollipop { .. } | Statement::Unclosed) => {
            Evidence::SuggestsClasses
        }
        Some(_) => Evidence::None,
        None if parse_prefix(grammar::foreign_statement, source).is_some() => Evidence::ShowsOther,
        None if parse_prefix(
            crate::read::grammar::keyword(&["class", "enum", "abstract"]),
            source,
        )
        .is_some() =>
        {
            Evidence::SuggestsClasses
        }
        // A macro of a library, such as C4's `Rel(a, b, "1")`, is no broken link.
        None if !source.contains('(')
            && source.split('"').skip(1).step_by(2).any(is_multiplicity) =>
        {
            Evidence::SuggestsClasses
        }
        None => Evidence::SuggestsOther,
    }
}
