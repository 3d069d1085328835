//! The grammar of Mermaid's `classDiagram`.

use winnow::Parser;
use winnow::ascii::{multispace0, space0, space1};
use winnow::combinator::{alt, delimited, not, opt, peek, preceded, repeat, terminated};
use winnow::token::{one_of, take_till, take_while};

use super::{statement_end, string};
use crate::expression::is_name;
use crate::read::grammar::{Parse, enclosed, parse_all, phrase, position, spaced, symbol, word};
use crate::read::markup::find_stereotypes;
use crate::read::text::link::{Head, Link, Operand, Side, Stroke};
use crate::read::text::statements::{Body, ClassDeclaration, Name, NoteTarget, Statement};
use crate::read::vocabulary::Kind;

/// Mermaid rejects these as the whole of a statement.
const KEYWORDS: [&str; 10] = [
    "class",
    "note",
    "namespace",
    "style",
    "classDef",
    "cssClass",
    "click",
    "call",
    "callback",
    "link",
];

pub fn statement<'a>(input: &mut &'a str) -> Parse<Statement<'a>> {
    let namespace = delimited(("namespace", space1), labelled_name, (multispace0, '{'));
    let annotation = (annotation, name).map(|(text, class)| Statement::Stereotypes { class, text });
    let member = (name, label).map(|(class, text)| Statement::Member { class, text });
    // Mermaid joins words into one name, so `clas Order` is accepted and draws nothing.
    let mention =
        (name.verify(|name: &str| !name.contains(' ') && !KEYWORDS.contains(&name)), position)
            .map(|(class, text)| Statement::Member { class, text });
    alt((
        '}'.map(|_| Statement::ClosePackage),
        namespace.map(|name| Statement::OpenPackage { name: Some(name), is_empty: false }),
        class,
        terminated(note, statement_end),
        terminated(link, statement_end),
        terminated(annotation, statement_end),
        terminated(member, statement_end),
        terminated(mention, statement_end),
    ))
    .parse_next(input)
}

/// A name, without its type parameter and its style.
fn name<'a>(input: &mut &'a str) -> Parse<&'a str> {
    let joint = alt((
        terminated(one_of(['-', '.']).void(), peek(word)),
        terminated(space1.void(), (not(arrow), peek(word))),
    ));
    let words = (word, repeat::<_, _, (), _, _>(0.., (joint, word))).take();
    let quoted = delimited('`', take_till(1.., ['`', '\n']), '`');
    let text = || take_till(1.., ['~', '\n']);
    let parameter = alt((('~', text(), '~', text(), "~~").void(), ('~', text(), '~').void()));
    let style = (":::", word);
    spaced(terminated(alt((quoted, words)), (opt(parameter), opt(style)))).parse_next(input)
}

fn labelled_name<'a>(input: &mut &'a str) -> Parse<Name<'a>> {
    let shown = delimited(spaced('['), string, spaced(']'));
    (name, opt(shown))
        .map(|(key, shown)| Name { key, shown: shown.unwrap_or(key) })
        .parse_next(input)
}

fn annotation<'a>(input: &mut &'a str) -> Parse<&'a str> {
    spaced(("<<", take_till(1.., ['>', '\n']), ">>").take()).parse_next(input)
}

fn label<'a>(input: &mut &'a str) -> Parse<&'a str> {
    preceded(spaced(':'), take_till(1.., '\n'))
        .map(|text: &str| text.trim().trim_end_matches(';'))
        .parse_next(input)
}

fn class<'a>(input: &mut &'a str) -> Parse<Statement<'a>> {
    let mut class = ClassDeclaration::new(
        preceded(("class", space1), labelled_name).parse_next(input)?,
        Kind::Class,
    );
    let style = || opt(spaced((":::", word)));
    let annotations = delimited(style(), repeat::<_, _, (), _, _>(0.., annotation).take(), style())
        .parse_next(input)?;
    class.stereotypes.extend(find_stereotypes(annotations));
    if opt((multispace0, '{')).parse_next(input)?.is_none() {
        statement_end.parse_next(input)?;
        return Ok(Statement::Class(class.into()));
    }
    // A member has no braces. A link among the members shows that the body has lost its end.
    let is_link = |text: &str| matches!(parse_all(link, text.trim()), Some(Statement::Link(link)) if link.is_class_specific());
    let member = take_till(1.., ['{', '}', '\n']).verify(|text: &str| !is_link(text));
    let members =
        repeat(0.., preceded(multispace0, terminated(member, not('{')))).parse_next(input)?;
    class.body =
        Some(Body { members, is_closed: opt((multispace0, '}')).parse_next(input)?.is_some() });
    Ok(Statement::Class(class.into()))
}

fn note<'a>(input: &mut &'a str) -> Parse<Statement<'a>> {
    let class = preceded(("note", space1), opt(preceded(phrase("for"), name))).parse_next(input)?;
    let text = spaced(enclosed("\"", "\"")).parse_next(input)?;
    Ok(Statement::Note {
        text,
        target: class.map_or(NoteTarget::Floating(None), NoteTarget::Class),
    })
}

/// The left head, the stroke and the right head.
fn arrow<'a>(input: &mut &'a str) -> Parse<(&'a str, Stroke, &'a str)> {
    let left = terminated(opt(symbol(&["<|", "<", "*", "o", "()"])).take(), space0);
    let stroke = alt((
        take_while(2.., '-').value(Stroke::Solid),
        take_while(2.., '.').value(Stroke::Dashed),
    ));
    let letter = terminated("o", not(one_of(is_name)));
    let right =
        opt(spaced(alt((symbol(&["|>", ">", "*", "()"]), letter)))).map(Option::unwrap_or_default);
    (left, stroke, right).parse_next(input)
}

fn link<'a>(input: &mut &'a str) -> Parse<Statement<'a>> {
    let (left, left_gap, left_label) = (name, position, opt(string)).parse_next(input)?;
    let ((left_head, stroke, right_head), arrow) = spaced(arrow.with_taken()).parse_next(input)?;
    let (right_gap, right_label, right) = (position, opt(string), name).parse_next(input)?;
    let label = opt(label).parse_next(input)?.unwrap_or_default();
    let build_side = |name, head, label, gap| {
        Side::new(Operand::Name(name), (Head::of_symbol(head), head), label, gap)
    };
    let sides = [
        build_side(left, left_head, left_label, left_gap),
        build_side(right, right_head, right_label, right_gap),
    ];
    Ok(match (left_head, right_head) {
        ("()", _) => Statement::Lollipop { class: right, interface: left },
        (_, "()") => Statement::Lollipop { class: left, interface: right },
        _ => Statement::Link(Link { sides, arrow, stroke, label, stereotypes: "" }.into()),
    })
}
