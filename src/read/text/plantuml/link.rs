//! The grammar of PlantUML's links.

use winnow::Parser;
use winnow::ascii::{digit1, space0, space1};
use winnow::combinator::{
    alt, delimited, eof, not, opt, peek, preceded, repeat, separated, separated_pair, terminated,
};
use winnow::token::{one_of, rest, take_till, take_while};

use super::tokens::{color, quoted, reference, stereotype, type_parameters, url};
use crate::expression::is_name;
use crate::read::grammar::{
    Grammar, Parse, enclosed, keyword, parse_all, position, spaced, symbol, word,
};
use crate::read::label::{EndLabel, trim_visibility};
use crate::read::text::link::{Head, Link, Operand, Side, Stroke};
use crate::read::text::statements::Statement;

const LEFT_HEADS: &[&str] = &[
    "<|:", "<||", "<|", "||", "<<", "<_", "}o", "|o", "0)", "}|", "@", "#", ")", "*", "+", "o",
    "0", "x", "<", "}", "^",
];
const RIGHT_HEADS: &[&str] = &[
    ":|>", "||>", "||", ">>", "\\\\", "//", "|>", "(0", "o{", "o|", "|{", "_>", "@", "#", "*", "+",
    "{", "^", ">",
];

/// The text at one end: a label in quotes, and another after a slash.
#[derive(Clone, Copy)]
struct EndText<'a> {
    gap: &'a str,
    label: Option<&'a str>,
    role: Option<&'a str>,
}

pub fn link<'a>(input: &mut &'a str) -> Parse<Statement<'a>> {
    opt(('@', take_while(1.., ('0'..='9', '.')), space1)).parse_next(input)?;
    alt((lollipop, plain_link.map(|link| Statement::Link(link.into())))).parse_next(input)
}

fn plain_link<'a>(input: &mut &'a str) -> Parse<Link<'a>> {
    let qualifier =
        || opt(spaced(preceded(not("[["), enclosed("[", "]")))).map(|key| key.is_some());
    let (left, left_qualifier, left_text) = (operand, qualifier(), end_text).parse_next(input)?;
    let left_head = opt(symbol(LEFT_HEADS)).take();
    // In `A --order` the letter belongs to the name.
    let letter = terminated(one_of(['o', 'x', '0']), not(one_of(is_name))).take();
    let socket = terminated("(", peek(one_of([' ', '"'])));
    let right_head = opt(alt((symbol(RIGHT_HEADS), letter, socket))).take();
    let ((left_head, stroke, right_head), arrow) =
        spaced((left_head, shaft, right_head).with_taken()).parse_next(input)?;
    let no_text = position.map(|gap| EndText { gap, label: None, role: None });
    let (right_text, right_qualifier, right) =
        alt(((end_text, qualifier(), operand), (no_text, qualifier(), operand)))
            .parse_next(input)?;
    let decoration = alt((color, url, stereotype.void()));
    let stereotypes = repeat::<_, _, (), _, _>(0.., decoration).take().parse_next(input)?;
    let label = label.parse_next(input)?;
    let sides = [
        (left, left_head, left_text, left_qualifier),
        (right, right_head, right_text, right_qualifier),
    ];
    let sides = sides.map(|(operand, head, text, has_qualifier)| Side {
        has_qualifier,
        ..build_side(operand, head, text)
    });
    let mut link = Link { sides, arrow, stroke, label, stereotypes };
    if left_text.label.or(right_text.label).is_none()
        && let Some((first, middle, second)) = parse_all(label_with_ends, label)
    {
        link.label = middle.trim();
        for (side, text) in link.sides.iter_mut().zip([first, second]) {
            text.inspect(|text| side.set_label(text));
        }
    }
    Ok(link)
}

/// In `"a"/"b"`, either half may be the multiplicity.
fn build_side<'a>(operand: Operand<'a>, head: &'a str, text: EndText<'a>) -> Side<'a> {
    let mut side = Side::new(operand, (Head::of_symbol(head), head), text.label, text.gap);
    if let Some(role) = text.role {
        let (own, second) = (&mut side.end.label, EndLabel::parse(role));
        own.modifiers.extend(second.modifiers);
        match (&own.bounds, second.bounds) {
            (None, Some(bounds)) => own.bounds = Some(bounds),
            _ => {
                own.role = if second.role.is_empty() { trim_visibility(role) } else { second.role }
            }
        }
    }
    side
}

fn end_text<'a>(input: &mut &'a str) -> Parse<EndText<'a>> {
    let role = preceded(spaced('/'), alt((quoted, take_till(1.., [' ', '\t']))));
    let text = (position, opt(spaced(quoted)), opt(role));
    text.map(|(gap, label, role)| EndText { gap, label, role }).parse_next(input)
}

fn operand<'a>(input: &mut &'a str) -> Parse<Operand<'a>> {
    let pair = delimited(
        '(',
        separated_pair(spaced(reference), spaced(','), spaced(reference)),
        spaced(')'),
    );
    let name = terminated(reference, opt(preceded(not(space1), type_parameters)));
    spaced(alt((pair.map(|(first, second)| Operand::Pair(first, second)), name.map(Operand::Name))))
        .parse_next(input)
}

fn strokes<'a>(minimum: usize) -> impl Grammar<'a, &'a str> {
    take_while(minimum.., ['-', '.', '='])
}

pub fn direction<'a>(input: &mut &'a str) -> Parse<&'a str> {
    const DIRECTIONS: &[&str] =
        &["left", "right", "down", "up", "le", "ri", "do", "l", "r", "d", "u"];
    preceded(not(space1), keyword(DIRECTIONS)).parse_next(input)
}

/// The line between the heads, such as `-[#red,dashed]up-`.
fn shaft(input: &mut &str) -> Parse<Stroke> {
    const STYLES: &[&str] =
        &["dotted", "dashed", "plain", "bold", "hidden", "norank", "single", "node"];
    let style = || {
        let item = spaced(alt((
            ("thickness=", digit1).void(),
            keyword(STYLES).void(),
            ('#', word).void(),
        )));
        opt(delimited(
            '[',
            separated::<_, _, (), _, _, _, _>(1.., item, spaced(one_of([',', ';']))).take(),
            ']',
        ))
        .map(Option::unwrap_or_default)
    };
    let direction =
        terminated(direction, peek(one_of(['-', '.', '=', '[', '>', '|', ' ', '*', '('])));
    let middle = terminated(symbol(&["(0)", "(0", "0)", "0"]), peek(strokes(1)));
    let (first, first_style, _, _, second_style, second) = (
        strokes(1),
        style(),
        opt(terminated(direction, not((space0, alt((eof, ":")))))),
        opt(middle),
        style(),
        strokes(0),
    )
        .parse_next(input)?;
    let has_style = |name: &str| {
        [first_style, second_style].iter().any(|style| style.to_lowercase().contains(name))
    };
    Ok(if has_style("hidden") {
        Stroke::Hidden
    } else if first.contains('.') || second.contains('.') {
        Stroke::Dashed
    } else if has_style("dashed") || has_style("dotted") {
        Stroke::StyledDashed
    } else {
        Stroke::Solid
    })
}

/// The rest of the statement: nothing, or a colon and the label.
fn label<'a>(input: &mut &'a str) -> Parse<&'a str> {
    let nothing = terminated(position, (opt(';'), eof));
    spaced(alt((preceded(':', rest.map(str::trim)), nothing))).parse_next(input)
}

/// `"1" name "2"`, `"1" name` or `name "2"`.
fn label_with_ends<'a>(input: &mut &'a str) -> Parse<(Option<&'a str>, &'a str, Option<&'a str>)> {
    let ends = (opt(quoted), take_till(1.., '"'), opt(quoted));
    ends.verify(|(first, _, second)| first.or(*second).is_some()).parse_next(input)
}

/// `Interface ()-- Class` or `Class --() Interface`.
fn lollipop<'a>(input: &mut &'a str) -> Parse<Statement<'a>> {
    let name = || spaced(terminated(reference, opt(stereotype)));
    let end_label = || opt(spaced(quoted));
    let left = (symbol(&["()", "))"]), strokes(1)).value(true);
    let right = (strokes(1), symbol(&["()", "(("])).value(false);
    let (first, _, is_left) =
        (name(), end_label(), spaced(alt((left, right)))).parse_next(input)?;
    let second =
        terminated(alt((preceded(end_label(), name()), name())), label).parse_next(input)?;
    let (interface, class) = if is_left { (first, second) } else { (second, first) };
    Ok(Statement::Lollipop { class, interface })
}
