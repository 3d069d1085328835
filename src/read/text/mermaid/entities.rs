//! The grammar of Mermaid's `erDiagram`. An entity is a class, and a relationship a plain association.

use winnow::Parser;
use winnow::ascii::{Caseless, multispace0, space1, till_line_ending};
use winnow::combinator::{alt, delimited, not, opt, peek, preceded, repeat, separated, terminated};
use winnow::error::EmptyError;
use winnow::token::{one_of, take_till, take_while};

use super::{statement_end, string, trivia};
use crate::expression::is_name;
use crate::read::grammar::{Parse, keyword, parse_prefix, phrase, spaced, symbol, word};
use crate::read::text::link::{Head, Link, Operand, Side, Stroke};
use crate::read::text::statements::{Body, ClassDeclaration, Name, Statement};
use crate::read::vocabulary::Kind;

/// Longer phrases come before those that they start with.
const CARDINALITIES: [(&str, Head); 15] = [
    ("one or zero", Head::OPTIONAL),
    ("zero or one", Head::OPTIONAL),
    ("one or more", Head::SOME),
    ("one or many", Head::SOME),
    ("many(1)", Head::SOME),
    ("1+", Head::SOME),
    ("zero or more", Head::ANY),
    ("zero or many", Head::ANY),
    ("many(0)", Head::ANY),
    ("0+", Head::ANY),
    ("many", Head::ANY),
    ("only one", Head::ONE),
    ("one", Head::ONE),
    ("1", Head::ONE),
    // The mark of a parent says nothing about numbers.
    ("u", Head::Decoration),
];

pub fn statement<'a>(input: &mut &'a str) -> Parse<Statement<'a>> {
    let subgraph = preceded((phrase("subgraph"), space1), aliased_name);
    let styles = (
        phrase("class"),
        space1,
        peek(word),
        till_line_ending.verify(|text: &str| !text.contains(['|', '{'])),
    );
    alt((
        terminated(relationship, statement_end),
        subgraph.map(|name| Statement::OpenPackage { name: Some(name), is_empty: false }),
        (phrase("end"), statement_end).map(|_| Statement::ClosePackage),
        styles.map(|_| Statement::Inert),
        entity,
    ))
    .parse_next(input)
}

fn name<'a>(input: &mut &'a str) -> Parse<&'a str> {
    let part = alt((word.void(), '*'.void(), terminated(one_of(['-', '.']), peek(word)).void()));
    let bare = spaced(repeat::<_, _, (), _, _>(1.., part).take());
    terminated(alt((string, bare)), opt(styles)).parse_next(input)
}

fn styles(input: &mut &str) -> Parse<()> {
    preceded(":::", separated(1.., word, ',')).parse_next(input)
}

fn aliased_name<'a>(input: &mut &'a str) -> Parse<Name<'a>> {
    let alias =
        delimited(spaced('['), alt((string, take_till(1.., [']', '\n']))), (']', opt(styles)));
    (name, opt(alias))
        .map(|(key, shown)| Name { key, shown: shown.unwrap_or(key) })
        .parse_next(input)
}

fn cardinality<'a>(input: &mut &'a str) -> Parse<(Head, &'a str)> {
    let spelled = |input: &mut &'a str| {
        let matches = |(text, head): (&'static str, Head)| {
            Some((head, parse_prefix(terminated(Caseless(text), not(one_of(is_name))), input)?))
        };
        let (head, text) = CARDINALITIES.into_iter().find_map(matches).ok_or(EmptyError)?;
        *input = &input[text.len()..];
        Ok((head, text))
    };
    let drawn = symbol(&["||", "|o", "o|", "}|", "|{", "}o", "o{"])
        .map(|symbol| (Head::of_symbol(symbol), symbol));
    spaced(alt((drawn, spelled))).parse_next(input)
}

fn relationship<'a>(input: &mut &'a str) -> Parse<Statement<'a>> {
    let stroke =
        spaced(alt((symbol(&["--", "..", ".-", "-."]), phrase("optionally to"), phrase("to"))));
    let left = name.parse_next(input)?;
    let ((left_head, _, right_head), arrow) =
        spaced((cardinality, stroke, cardinality).with_taken()).parse_next(input)?;
    let words = take_while(1.., |c: char| is_name(c) || " \t-.*".contains(c)).map(str::trim);
    let (right, label) =
        (name, opt(preceded(spaced(':'), alt((string, words))))).parse_next(input)?;
    let build_side =
        |name, head: (Head, &'a str)| Side::new(Operand::Name(name), head, None, &head.1[..0]);
    let sides = [build_side(left, left_head), build_side(right, right_head)];
    let link = Link {
        sides,
        arrow,
        stroke: Stroke::Solid,
        label: label.ok_or(EmptyError)?,
        stereotypes: "",
    };
    Ok(Statement::Link(link.into()))
}

fn entity<'a>(input: &mut &'a str) -> Parse<Statement<'a>> {
    let mut class = ClassDeclaration::new(aliased_name.parse_next(input)?, Kind::Class);
    if opt(spaced('{')).parse_next(input)?.is_some() {
        let members = repeat(0.., preceded(trivia, attribute)).parse_next(input)?;
        class.body =
            Some(Body { members, is_closed: opt((trivia, '}')).parse_next(input)?.is_some() });
    } else {
        statement_end.parse_next(input)?;
    }
    Ok(Statement::Class(class.into()))
}

/// `type name keys "comment"`. Returns the name: a column's type is never an entity, and has no bounds.
fn attribute<'a>(input: &mut &'a str) -> Parse<&'a str> {
    let token = || {
        let bare = (
            one_of(|c| is_name(c) || c == '*'),
            take_while(0.., |c: char| is_name(c) || "-[]().,*~?".contains(c)),
        )
            .take();
        alt((delimited('`', take_till(1.., ['`', '\n']), '`'), bare))
    };
    let keys = separated::<_, _, (), _, _, _, _>(0.., keyword(&["PK", "FK", "UK"]), spaced(','));
    let name = delimited((token(), multispace0), token(), (keys, opt(string))).parse_next(input)?;
    Ok(name.split(['[', '(']).next().unwrap_or(name))
}
