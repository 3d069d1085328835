//! What people write at the end of a line: a multiplicity, a role and modifiers, in any order.

use winnow::Parser;
use winnow::combinator::{alt, not, preceded, repeat};
use winnow::token::any;

use super::bounds::{Bounds, is_many, is_multiplicity};
use super::grammar::{Parse, contains_word, enclosed, find_enclosed, parse_prefix, symbol};
use super::markup::trim_markup;
use crate::expression::is_name;

/// Beside one of these, a number is not the whole multiplicity.
const QUANTIFIERS: [&str; 18] = [
    "least", "most", "or", "more", "to", "up", "min", "max", "less", "fewer", "than", "over",
    "under", "about", "and", "minimum", "maximum", "between",
];

const NUMBERS: [&str; 14] = [
    "zero", "none", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "several", "optional",
];

/// The most positions at which a line of a label is tried as a role and a multiplicity.
const MAX_SPLITS: usize = 16;

#[derive(Default)]
pub struct EndLabel<'a> {
    pub role: &'a str,
    /// With the text that states them.
    pub bounds: Option<(&'a str, Bounds)>,
    pub modifiers: Vec<Modifier<'a>>,
}

/// `ordered`, or `subsets target`.
pub struct Modifier<'a> {
    pub word: &'a str,
    pub target: &'a str,
    pub whole: &'a str,
}

impl<'a> EndLabel<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut label = Self { modifiers: parse_modifiers(text).collect(), ..Self::default() };
        let segments = parse_prefix(segments, text).unwrap_or_default();
        // A line that is all multiplicity leaves no doubt about the others.
        if let Some(&bounds) = segments.iter().rfind(|segment| is_multiplicity(segment)) {
            label.set_bounds(bounds);
            let role = segments.iter().find(|segment| !std::ptr::eq(**segment, bounds));
            label.role = role.map_or("", |role| trim_visibility(role));
            return label;
        }
        for segment in segments {
            let (bounds, rest) = split_bounds(segment);
            let mut words = rest.split_whitespace();
            let is_prose = |word: &str| {
                let name = trim_visibility(word);
                name.starts_with(|first: char| is_name(first) && !first.is_numeric())
                    && !word.contains("..")
                    && !word.contains(['<', '[', '('])
            };
            let is_vague =
                bounds.is_some() && words.clone().any(|word| contains_word(&QUANTIFIERS, word));
            let is_ratio = bounds.is_some() && segment.contains(':') && is_multiplicity(rest);
            let has_count =
                segment.contains(|character: char| character.is_numeric() || character == '*');
            if is_vague || is_ratio || is_spelled(segment) {
                label.bounds = Some((segment, Bounds::unreadable(segment)));
            } else if has_count && !words.all(is_prose) {
                label.set_bounds(segment);
            } else {
                bounds.inspect(|bounds| label.set_bounds(bounds));
                label.role = if rest.is_empty() { label.role } else { trim_visibility(rest) };
            }
        }
        label
    }

    pub fn set_bounds(&mut self, text: &'a str) {
        // A leading dash is a visibility.
        let text = text.trim_start_matches('-');
        let inside =
            text.strip_circumfix('[', ']').or(text.strip_circumfix('(', ')')).unwrap_or(text);
        self.bounds = Some((inside, Bounds::parse(text)));
    }

    pub fn find_modifier(&self, word: &str) -> Option<&'a str> {
        let found = self.modifiers.iter().find(|modifier| modifier.word.eq_ignore_ascii_case(word));
        found.map(|modifier| modifier.whole)
    }

    pub fn has_modifier(&self, word: &str) -> bool {
        self.find_modifier(word).is_some()
    }
}

pub fn parse_modifiers(text: &str) -> impl Iterator<Item = Modifier<'_>> {
    find_enclosed(text, "{", "}").flat_map(|list| list.split(',')).map(str::trim).map(|whole| {
        let (word, target) = whole.split_once(' ').unwrap_or((whole, ""));
        Modifier { word, target: target.trim(), whole }
    })
}

/// The text between line breaks and modifiers, without the markup around it.
fn segments<'a>(input: &mut &'a str) -> Parse<Vec<&'a str>> {
    // An opening brace that is never closed is looked for only once.
    let has_modifiers = input.rfind('{') < input.rfind('}');
    let separator = move |input: &mut &'a str| match has_modifiers && input.starts_with('{') {
        true => enclosed("{", "}").parse_next(input),
        false => {
            symbol(&["\\n", "\\l", "\\r", "<br>", "<br/>", "<br />", "<<ordered>>", "«ordered»"])
                .parse_next(input)
        }
    };
    let text = repeat::<_, _, (), _, _>(1.., preceded(not(separator), any)).take().map(trim_markup);
    let mut segments: Vec<_> = repeat(0.., alt((separator.value(""), text))).parse_next(input)?;
    segments.retain(|segment: &&str| !segment.is_empty());
    Ok(segments)
}

/// As in `exactly one` and `one-or-more`.
fn is_spelled(text: &str) -> bool {
    let words = || text.split([' ', '-', '.']).filter(|word| !word.is_empty());
    let is_filler =
        |word| contains_word(&QUANTIFIERS, word) || contains_word(&["at", "exactly", "only"], word);
    words().any(|word| contains_word(&NUMBERS, word))
        && words().all(|word| contains_word(&NUMBERS, word) || is_many(word) || is_filler(word))
}

/// Whether the name of a line holds bounds that limit something, as `has 2..*`, `seats[3]` and `1:n`
/// do. It does not say whose they are.
pub fn holds_bounds(name: &str) -> bool {
    let is_limiting = |text: &str| {
        let Bounds { multiplicity, unreadable } = Bounds::parse(text);
        unreadable.is_none() && (multiplicity.lower > 0 || multiplicity.upper.limit().is_some())
    };
    let is_range = |word: &str| match word.split_once(':') {
        Some((left, right)) => is_multiplicity(left) && is_multiplicity(right),
        None => word.contains("..") && is_limiting(word),
    };
    let name = trim_markup(name);
    is_limiting(name)
        || find_enclosed(name, "[", "]").chain(name.split('"').skip(1).step_by(2)).any(is_limiting)
        || name.split([' ', '(', ')', '[', ']', '\\']).any(is_range)
}

pub fn trim_visibility(text: &str) -> &str {
    text.trim().trim_start_matches(['+', '-', '#', '~', '/', ' '])
}

/// The multiplicity at the start or the end of a text, and the rest.
fn split_bounds(text: &str) -> (Option<&str>, &str) {
    let trim = |half| trim_markup(str::trim_matches(half, [' ', ':']));
    let halves = || {
        let marks = text.match_indices([' ', '[', ']', '(', ')', ':']).take(MAX_SPLITS);
        let cuts = marks.map(|(index, mark)| index + usize::from(matches!(mark, "]" | ")")));
        cuts.map(|index| (trim(&text[..index]), trim(&text[index..])))
    };
    let leading = halves().filter(|halves| is_multiplicity(halves.0)).last();
    let trailing =
        || halves().find(|halves| is_multiplicity(halves.1)).map(|(rest, bounds)| (bounds, rest));
    leading.or_else(trailing).map_or((None, text), |(bounds, rest)| (Some(bounds), rest))
}
