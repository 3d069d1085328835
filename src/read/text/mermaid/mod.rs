//! Mermaid's class diagrams and entity diagrams.

mod classes;
mod entities;

use winnow::Parser;
use winnow::ascii::{multispace0, multispace1, space0, till_line_ending};
use winnow::combinator::{alt, delimited, eof, not, opt, preceded, repeat, repeat_till};
use winnow::token::take_while;

use super::builder::Builder;
use super::diagram::{Diagram, Fault};
use super::statements::{Statement, parse_statements};
use crate::read::grammar::{Parse, enclosed, keyword, line, parse_prefix, phrase, spaced};

#[derive(Clone, Copy, PartialEq, Eq)]
enum DiagramKind {
    Classes,
    Entities,
}

pub fn has_class_header(text: &str) -> bool {
    parse_prefix(header, text).is_some_and(|keyword| get_kind(keyword).is_some())
}

/// The diagram, or none if it is of another kind.
pub fn parse(text: &str) -> Result<Vec<Diagram<'_>>, Fault<'_>> {
    let mut body = text;
    let keyword = header.parse_next(&mut body).ok();
    let mut diagram = Diagram::new(text);
    let kind = match keyword.and_then(get_kind) {
        Some(kind) => kind,
        None => {
            let Some(kind) = guess_kind(keyword, text) else { return Ok(Vec::new()) };
            diagram
                .report(keyword.unwrap_or(text), "is not the header `classDiagram` or `erDiagram`");
            body = if keyword.is_some() { body } else { &text[text.len()..] };
            kind
        }
    };
    diagram.names.ignores_spaces = kind == DiagramKind::Classes;
    let mut builder = Builder::new(diagram);
    builder.allows_forward_references = true;
    let grammar =
        if kind == DiagramKind::Classes { classes::statement } else { entities::statement };
    for (statement, source) in parse_statements(body, trivia, alt((styling, grammar)), line.void())
    {
        builder.add(statement, source)?;
    }
    Ok(vec![builder.finish()])
}

fn get_kind(keyword: &str) -> Option<DiagramKind> {
    match keyword {
        "classDiagram" | "classDiagram-v2" => Some(DiagramKind::Classes),
        "erDiagram" => Some(DiagramKind::Entities),
        _ => None,
    }
}

/// The kind of a diagram whose header is misspelled or missing.
fn guess_kind(keyword: Option<&str>, text: &str) -> Option<DiagramKind> {
    let is_near = |name: &str| {
        keyword.is_some_and(|keyword| strsim::osa_distance(&keyword.to_lowercase(), name) <= 1)
    };
    let has_link = |grammar: for<'a> fn(&mut &'a str) -> Parse<Statement<'a>>| {
        text.lines().any(|line| matches!(parse_prefix(grammar, line.trim()), Some(Statement::Link(link)) if link.is_class_specific() && link.arrow.contains("--")))
    };
    let is_other = keyword.is_some_and(|keyword| {
        keyword.ends_with("Diagram")
            || keyword.contains('-')
            || ["graph", "flowchart"].contains(&keyword)
    });
    if is_near("classdiagram") || (!is_other && has_link(classes::statement)) {
        Some(DiagramKind::Classes)
    } else {
        (is_near("erdiagram") || (!is_other && has_link(entities::statement)))
            .then_some(DiagramKind::Entities)
    }
}

/// Takes the front matter, and returns the word that names the kind of diagram.
fn header<'a>(input: &mut &'a str) -> Parse<&'a str> {
    let dashes = || line.verify(|line: &str| line == "---");
    let front_matter = (dashes(), repeat_till::<_, _, (), _, _, _, _>(0.., line, dashes()));
    let keyword = take_while(1.., |c: char| c.is_alphanumeric() || c == '-');
    preceded((multispace0, opt(front_matter), trivia), keyword).parse_next(input)
}

/// Space, directives and comments.
fn trivia(input: &mut &str) -> Parse<()> {
    repeat(
        0..,
        alt((multispace1, enclosed("%%{", "}%%"), preceded(("%%", not('{')), till_line_ending))),
    )
    .parse_next(input)
}

/// The end of a statement, which it does not take.
fn statement_end(input: &mut &str) -> Parse<()> {
    (opt(spaced(';')), winnow::combinator::peek((space0, alt((eof, "\n", "}", "%%")))))
        .void()
        .parse_next(input)
}

fn string<'a>(input: &mut &'a str) -> Parse<&'a str> {
    spaced(delimited('"', take_while(0.., |c| c != '"' && c != '\n'), '"')).parse_next(input)
}

fn styling<'a>(input: &mut &'a str) -> Parse<Statement<'a>> {
    const COMMANDS: &[&str] =
        &["style", "classDef", "cssClass", "click", "link", "callback", "title"];
    // An arrow or a colon shows that the word is the name of a class.
    let command = keyword(COMMANDS).verify(|name: &str| name.starts_with(char::is_lowercase));
    let is_argument = |text: &str| {
        text.starts_with(' ')
            && text.trim_start().starts_with(|c: char| c.is_alphanumeric() || "\"`_".contains(c))
            && !text.contains(" --")
            && !text.contains("-- ")
    };
    let description = (phrase("accDescr"), spaced('{'));
    alt((
        (phrase("direction"), keyword(&["TB", "TD", "BT", "LR", "RL"]), statement_end)
            .map(|_| Statement::Inert),
        (keyword(&["accTitle", "accDescr"]), spaced(':'), till_line_ending)
            .map(|_| Statement::Inert),
        preceded(description, (take_while(0.., |c| c != '}'), opt('}')))
            .map(|(_, closer)| closer.map_or(Statement::Unclosed, |_| Statement::Inert)),
        (command, till_line_ending.verify(is_argument)).map(|_| Statement::Inert),
        ("%%{", winnow::token::rest).map(|_| Statement::Unclosed),
    ))
    .parse_next(input)
}
