//! The statements of PlantUML and Mermaid as typed data, and the loop that accounts for all the text.

use winnow::Parser;
use winnow::combinator::opt;

use super::diagram::Swap;
use super::link::Link;
use crate::expression::offset_in;
use crate::read::grammar::Grammar;
use crate::read::vocabulary::Kind;

pub enum Statement<'a> {
    /// Layout or styling.
    Inert,
    Class(Box<ClassDeclaration<'a>>),
    /// `Order : total`. The member may be empty.
    Member {
        class: &'a str,
        text: &'a str,
    },
    /// Text with stereotypes, for a class that is declared elsewhere.
    Stereotypes {
        class: &'a str,
        text: &'a str,
    },
    Link(Box<Link<'a>>),
    /// A class that provides an interface which is only a label.
    Lollipop {
        class: &'a str,
        interface: &'a str,
    },
    Note {
        text: &'a str,
        target: NoteTarget<'a>,
    },
    /// With no name, it is a group that only steers the layout.
    OpenPackage {
        name: Option<Name<'a>>,
        is_empty: bool,
    },
    ClosePackage,
    Title(&'a str),
    /// What separates the packages in a name.
    Separator(Option<&'a str>),
    /// `remove`, or else `restore`.
    Removal {
        pattern: &'a str,
        is_removed: bool,
    },
    NewPage,
    /// A block that runs to the end of the text.
    Unclosed,
}

#[derive(Clone, Copy)]
pub struct Name<'a> {
    /// What other statements call it.
    pub key: &'a str,
    pub shown: &'a str,
}

pub struct ClassDeclaration<'a> {
    pub name: Name<'a>,
    pub kind: Kind,
    /// The word that makes it abstract.
    pub abstraction: Option<Swap<'a>>,
    pub stereotypes: Vec<&'a str>,
    pub tags: Vec<&'a str>,
    /// Each with whether it is implemented.
    pub supertypes: Vec<(&'a str, bool)>,
    pub body: Option<Body<'a>>,
    /// Other kinds of diagram have this keyword too.
    pub is_generic: bool,
}

#[derive(Default)]
pub struct Body<'a> {
    pub members: Vec<&'a str>,
    pub is_closed: bool,
}

#[derive(Clone, Copy)]
pub enum NoteTarget<'a> {
    /// Links tie it to what it is about, by this name.
    Floating(Option<&'a str>),
    Class(&'a str),
    LastClass,
    /// So many of the last links.
    LastLinks(usize),
}

impl<'a> Name<'a> {
    pub fn new(key: &'a str) -> Self {
        Self { key, shown: key }
    }
}

impl<'a> ClassDeclaration<'a> {
    pub fn new(name: Name<'a>, kind: Kind) -> Self {
        let (stereotypes, tags, supertypes) = Default::default();
        Self {
            name,
            kind,
            abstraction: None,
            stereotypes,
            tags,
            supertypes,
            body: None,
            is_generic: false,
        }
    }
}

/// Divides `text` into statements, each with its source. Where `statement` fails, the result is `None`
/// with what `recover` skips, so no text can be lost between two statements but what `trivia` matches.
pub fn parse_statements<'a, S>(
    mut text: &'a str,
    mut trivia: impl Grammar<'a, ()>,
    mut statement: impl Grammar<'a, S>,
    mut recover: impl Grammar<'a, ()>,
) -> impl Iterator<Item = (Option<S>, &'a str)> {
    std::iter::from_fn(move || {
        _ = opt(trivia.by_ref()).parse_next(&mut text);
        let start = Some(text).filter(|text| !text.is_empty())?;
        let parsed = statement.parse_next(&mut text).ok().filter(|_| text.len() < start.len());
        if parsed.is_none() {
            text = start;
            if recover.parse_next(&mut text).is_err() || text.len() == start.len() {
                text = &start[start.len()..];
            }
        }
        Some((parsed, start[..offset_in(start, text)].trim_end()))
    })
}
