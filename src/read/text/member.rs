//! A member of a class. PlantUML and Mermaid allow any text there, so this reads what people write.

use winnow::Parser;
use winnow::ascii::{space0, space1};
use winnow::combinator::{alt, eof, not, opt, peek, preceded, repeat, terminated};
use winnow::token::{none_of, one_of, take_while};

use super::diagram::{AttributeType, Diagram, End};
use crate::expression::is_name;
use crate::read::bounds::is_multiplicity;
use crate::read::grammar::{Parse, balanced, enclosed, keyword, parse_all, parse_prefix, spaced};
use crate::read::label::{Modifier, parse_modifiers, trim_visibility};
use crate::read::markup::{find_stereotypes, trim_markup};
use crate::read::vocabulary::Kind;

/// What programming languages put before a field.
const FIELD_KEYWORDS: &[&str] = &[
    "public",
    "private",
    "protected",
    "internal",
    "static",
    "final",
    "const",
    "readonly",
    "var",
    "val",
];
const GO_TYPES: &[&str] = &[
    "string",
    "int",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float32",
    "float64",
    "bool",
    "byte",
    "rune",
    "error",
    "any",
    "UUID",
    "uuid.UUID",
    "time.Time",
];
/// A longer member is prose.
const MAX_MEMBER_BYTES: usize = 2000;

struct Field<'a> {
    is_static: bool,
    /// What stands before a colon, or else all of it.
    first: Term<'a>,
    after_colon: Option<Term<'a>>,
}

/// Words with bounds among or after them.
struct Term<'a> {
    before_bounds: &'a str,
    bounds: Option<&'a str>,
    after_bounds: &'a str,
}

impl<'a> Diagram<'a> {
    pub fn add_member(&mut self, class: usize, line: &'a str) {
        let line = trim_markup(line.trim().trim_end_matches([';', ',']));
        let is_separator =
            ["--", "..", "==", "__", "'", "%%"].iter().any(|mark| line.starts_with(mark));
        if line.is_empty() || is_separator {
            return;
        }
        if parse_all(repeat::<_, _, (), _, _>(1.., stereotype), line).is_some() {
            return find_stereotypes(line).for_each(|name| self.stereotype(class, name));
        }
        if self.classes[class].kind == Kind::Enumeration {
            let literals = line
                .split(',')
                .filter_map(|literal| trim_visibility(literal).split(['(', '=', ':']).next());
            let literals = literals.map(str::trim).filter(|literal| !literal.is_empty());
            return self.classes[class].literals.extend(literals);
        }
        if self.add_invariants(line, Some(class)) {
            return;
        }
        if let Some(constraint) = parse_all(balanced('{', '}'), line) {
            return self.constraints.push((constraint, Some(class)));
        }
        if line.len() > MAX_MEMBER_BYTES {
            return self.report(line, "is too long for a member");
        }
        let mut attribute = End::new(&line[line.len()..]);
        attribute.label.modifiers = parse_modifiers(line).collect();
        let Some(field) = parse_prefix(field, line.trim_end_matches('$')) else { return };
        let is_operation =
            field.first.before_bounds.contains('(') && !attribute.label.has_modifier("field");
        if is_operation || attribute.label.has_modifier("method") {
            return;
        }
        let (name, declared) = field.get_name_and_type();
        if let Some(bounds) =
            field.after_colon.as_ref().and_then(|term| term.bounds).or(field.first.bounds)
        {
            attribute.label.set_bounds(bounds);
            // `Type[4] name` and `Type name[4]` are arrays, which may hold a value twice.
            if field.after_colon.is_none() && !declared.is_empty() {
                let modifier = Modifier { word: "nonunique", target: "", whole: &bounds[..0] };
                attribute.label.modifiers.push(modifier);
            }
        }
        let label = &attribute.label;
        let conditions = label.modifiers.iter().filter(|modifier| {
            modifier.whole.contains(['<', '>']) && !modifier.whole.contains("<U+")
        });
        self.constraints.extend(conditions.map(|modifier| (modifier.whole, Some(class))));
        attribute.is_static = field.is_static
            || label.has_modifier("static")
            || label.has_modifier("classifier")
            || line.ends_with('$');
        attribute.composite = label.find_modifier("composite").map(|whole| (whole, "shared"));
        attribute.gap = (&declared[declared.len()..], " [%]");
        attribute.label.role = name;
        self.classes[class]
            .attributes
            .push((attribute, AttributeType::Named(declared.trim_suffix("[]"))));
    }
}

impl<'a> Field<'a> {
    /// `name : Type`, `Type name`, `Type[4] name` or, as in Go, `name string`.
    fn get_name_and_type(&self) -> (&'a str, &'a str) {
        let Term { before_bounds: words, after_bounds, .. } = self.first;
        match (&self.after_colon, words.rsplit_once(' ')) {
            (Some(declared), _) => (words, declared.before_bounds),
            _ if !after_bounds.is_empty() => (after_bounds, words),
            (None, Some((name, declared))) if is_go_type(declared) && !is_go_type(name) => {
                (name.trim(), declared)
            }
            (None, Some((declared, name))) => (name.trim_suffix("[]"), declared.trim()),
            (None, None) => (words, &words[words.len()..]),
        }
    }
}

fn is_go_type(text: &str) -> bool {
    GO_TYPES.contains(&text) || text.starts_with("[]") || text.starts_with("map[")
}

fn stereotype<'a>(input: &mut &'a str) -> Parse<&'a str> {
    spaced(alt((enclosed("<<", ">>"), enclosed("«", "»"), enclosed("&lt;&lt;", "&gt;&gt;"))))
        .parse_next(input)
}

fn annotation<'a>(input: &mut &'a str) -> Parse<&'a str> {
    alt((spaced(enclosed("{", "}")), stereotype)).parse_next(input)
}

fn field<'a>(input: &mut &'a str) -> Parse<Field<'a>> {
    let keyword = terminated(keyword(FIELD_KEYWORDS), (space1, peek(one_of(is_name))));
    let prefix = alt((take_while(1.., ['+', '-', '#', '~', '*', '/', ' ']), annotation, keyword));
    let is_static = repeat(0.., prefix)
        .fold(|| false, |is_static, word| is_static || word == "static")
        .parse_next(input)?;
    let first = term.verify(|term| !term.before_bounds.is_empty()).parse_next(input)?;
    Ok(Field { is_static, first, after_colon: opt(preceded(spaced(':'), term)).parse_next(input)? })
}

fn term<'a>(input: &mut &'a str) -> Parse<Term<'a>> {
    let annotations = || repeat::<_, _, (), _, _>(0.., annotation);
    let before_bounds = terminated(words, annotations()).parse_next(input)?;
    let bounds = opt(bounds).parse_next(input)?;
    Ok(Term {
        before_bounds,
        bounds,
        after_bounds: terminated(words, annotations()).parse_next(input)?,
    })
}

fn words<'a>(input: &mut &'a str) -> Parse<&'a str> {
    let character = preceded(not(alt((bounds, stereotype))), none_of([':', '=', '{']).take());
    let parentheses = balanced('(', ')').take().verify(|text: &str| !text.contains(".."));
    let part = alt((take_while(1.., is_name), "::", parentheses, character));
    repeat::<_, _, (), _, _>(0.., part).take().map(str::trim).parse_next(input)
}

/// `[4]`, ` (1..*)` or ` 1..*`. A lone `(20)` is a length, and `[Key]` a type argument.
fn bounds<'a>(input: &mut &'a str) -> Parse<&'a str> {
    let is_count = |text: &str| {
        text.contains("..") || text.trim().starts_with(char::is_numeric) || is_multiplicity(text)
    };
    let is_range = |text: &str| text.contains("..") && is_multiplicity(text);
    let bare = terminated(
        take_while(1.., |c: char| c.is_alphanumeric() || matches!(c, '.' | '*')),
        peek((space0, alt((eof, "{", "=")))),
    );
    alt((
        spaced(enclosed("[", "]").verify(is_count)),
        spaced(enclosed("(", ")").verify(is_range)),
        preceded(space1, bare.verify(is_range)),
    ))
    .parse_next(input)
}
