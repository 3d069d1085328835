//! Names, and the decorations that many of PlantUML's statements allow.

use winnow::Parser;
use winnow::ascii::{multispace0, space0, space1};
use winnow::combinator::{alt, delimited, not, opt, preceded, repeat, terminated};
use winnow::token::{none_of, one_of, take_till, take_while};

use crate::expression::is_name;
use crate::read::grammar::{Grammar, Parse, balanced, enclosed, phrase, spaced, symbol, word};
use crate::read::text::source::UNKNOWN_VALUE;
use crate::read::text::statements::Name;

const QUOTES: [char; 3] = ['"', '“', '”'];

/// What follows the name in a declaration.
#[derive(Default)]
pub struct Decorations<'a> {
    /// Each with its angle brackets.
    pub stereotypes: Vec<&'a str>,
    pub tags: Vec<&'a str>,
}

pub fn blank(input: &mut &str) -> Parse<()> {
    multispace0.void().parse_next(input)
}

pub fn quoted<'a>(input: &mut &'a str) -> Parse<&'a str> {
    delimited(one_of(QUOTES), take_till(0.., QUOTES), one_of(QUOTES)).parse_next(input)
}

/// Words with one of `separators` between each two.
pub fn path<'a>(separators: &'static [&'static str]) -> impl Grammar<'a, &'a str> {
    // In `A-up->B` and `A.up.>B` the word belongs to the arrow.
    let direction = (super::link::direction, one_of(['-', '.', '=']), not(one_of(is_name)));
    let segment = (symbol(separators), not(direction), word);
    let path =
        (opt(symbol(&[".", "::", "\\\\"])), word, repeat::<_, _, (), _, _>(0.., segment)).take();
    alt((quoted.verify(|name: &str| !name.is_empty()), path))
        .verify(|name: &str| !name.contains(UNKNOWN_VALUE))
}

/// A name that refers to a class.
pub fn reference<'a>(input: &mut &'a str) -> Parse<&'a str> {
    path(&["::", "\\\\", ".", "-", "/", "+", "@", "&", "'", "`", "!", "?", "%", "~", "|", "^"])
        .parse_next(input)
}

/// `Key`, `"Shown" as Key` or `Key as "Shown"`.
pub fn declared_name<'a>(input: &mut &'a str) -> Parse<Name<'a>> {
    let bare = || {
        take_while(1.., |c: char| {
            !c.is_whitespace() && !"{}<>\"“”«".contains(c) && c != UNKNOWN_VALUE
        })
    };
    let name = || {
        terminated(
            alt((quoted.map(|name| (name, true)), bare().map(|name| (name, false)))),
            opt(type_parameters),
        )
    };
    let (first, alias) =
        (name(), opt(preceded((phrase("as"), space0), name()))).parse_next(input)?;
    Ok(match alias {
        None => Name::new(first.0),
        Some((shown, true)) => Name { key: first.0, shown },
        Some((key, false)) => Name { key, shown: first.0 },
    })
}

pub fn type_parameters<'a>(input: &mut &'a str) -> Parse<&'a str> {
    preceded((space0, not(symbol(&["<<", "</", "<|", "<-", "<.", "<=", "<_"]))), balanced('<', '>'))
        .parse_next(input)
}

pub fn stereotype<'a>(input: &mut &'a str) -> Parse<&'a str> {
    spaced(alt(((enclosed("<<", ">>"), take_while(0.., '>')).take(), enclosed("«", "»").take())))
        .parse_next(input)
}

/// `#pink`, `#red/blue`, `#back:red;line.dashed` or `##[dashed]green`.
pub fn color(input: &mut &str) -> Parse<()> {
    const PARTS: &[&str] = &[
        "text:",
        "back:",
        "header:",
        "line.dashed:",
        "line.dotted:",
        "line.bold:",
        "line:",
        "shadowing:",
    ];
    let value = alt((
        symbol(PARTS).void(),
        one_of(is_name).void(),
        one_of(['-', '\\', '|', '/', ';', '.', '#']).void(),
    ));
    let border = ("##", opt(enclosed("[", "]")), opt(word));
    spaced(alt((border.void(), ('#', repeat::<_, _, (), _, _>(1.., value)).void())))
        .parse_next(input)
}

pub fn url(input: &mut &str) -> Parse<()> {
    spaced((enclosed("[[", "]]"), opt(']'))).void().parse_next(input)
}

pub fn decorations<'a>(input: &mut &'a str) -> Parse<Decorations<'a>> {
    let mut found = Decorations::default();
    let tag = || {
        preceded(
            space1,
            ('$', repeat::<_, _, (), _, _>(1.., none_of([' ', '\t', '{', '<', '$']))).take(),
        )
    };
    loop {
        if let Some(stereotype) = opt(stereotype).parse_next(input)? {
            found.stereotypes.push(stereotype);
        } else if let Some(tag) = opt(tag()).parse_next(input)? {
            found.tags.push(tag);
        } else if opt(alt((url, color))).parse_next(input)?.is_none() {
            return Ok(found);
        }
    }
}
