//! The one grammar of multiplicities, as tools store them and as people type them.

use winnow::Parser;
use winnow::ascii::{digit1, space0};
use winnow::combinator::{
    alt, delimited, eof, not, opt, peek, preceded, repeat, separated, terminated,
};
use winnow::token::{any, one_of, take_while};

use super::dialect::{Dialect, LoneBound, UnstatedBounds};
use super::grammar::{Parse, contains_word, enclosed, parse_all, spaced, symbol, word};
use crate::model::{Multiplicity, Upper};

/// A multiplicity as far as it could be read. What could not limits nothing.
#[derive(Clone, Debug)]
pub struct Bounds {
    pub multiplicity: Multiplicity,
    pub unreadable: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Bound<'a> {
    Count(u64),
    Many,
    Unreadable(&'a str),
}

/// A lone bound has no second one.
type Range<'a> = (Bound<'a>, Option<Bound<'a>>);

impl From<Multiplicity> for Bounds {
    fn from(multiplicity: Multiplicity) -> Self {
        Self { multiplicity, unreadable: None }
    }
}

impl Bounds {
    pub fn range(lower: u64, upper: Upper) -> Self {
        Multiplicity::new(lower, upper).into()
    }

    pub fn unreadable(text: &str) -> Self {
        Self { multiplicity: Multiplicity::any(), unreadable: Some(text.trim().into()) }
    }

    /// Reads free text, such as `0..n`, `[1, 3..5]` or `2..* {ordered}`.
    pub fn parse(text: &str) -> Self {
        let Some((mut ranges, is_assumed)) = parse_all(typed_multiplicity, text.trim()) else {
            return Self::unreadable(text);
        };
        // `1,500` is one number to some, and two to others.
        let is_digit_group =
            |after: &str| after.bytes().take_while(u8::is_ascii_digit).count() == 3;
        if text.split(',').skip(1).any(is_digit_group) {
            return Self::unreadable(text);
        }
        // Merise's `2,n` is a range, not a list.
        if let [(lower, None), (Bound::Many, None)] = ranges[..] {
            ranges = vec![(lower, Some(Bound::Many))];
        }
        let mut bounds = Self::from_ranges(ranges);
        bounds.multiplicity.is_assumed = is_assumed;
        bounds
    }

    /// Reads the pairs of lower and upper bounds that UML 1 stores.
    pub fn parse_pairs<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Option<Self> {
        let ranges: Vec<_> =
            pairs.map(|(lower, upper)| (parse_bound(lower), Some(parse_bound(upper)))).collect();
        (!ranges.is_empty()).then(|| Self::from_ranges(ranges))
    }

    /// Reads bounds that are stored apart. One without a value is the empty text.
    pub fn parse_separate(lower: Option<&str>, upper: Option<&str>, dialect: &Dialect) -> Self {
        // Tools that split what was typed at its dots leave a whole range or list in one bound.
        let is_list = |text: &str| text.len() > 1 && (text.contains("..") || text.contains(','));
        match (lower, upper) {
            (Some(lower), Some(upper)) if lower != upper && (is_list(lower) || is_list(upper)) => {
                return Self::parse(&format!("{lower}..{upper}"));
            }
            (Some(text), _) | (_, Some(text)) if is_list(text) => return Self::parse(text),
            _ => {}
        }
        let (zero, one) = (Bound::Count(0), Bound::Count(1));
        let blank_upper = if dialect.blank_upper_is_many { Bound::Many } else { zero };
        let lower = lower.map(|text| if text.is_empty() { zero } else { parse_bound(text) });
        let upper = upper.map(|text| if text.is_empty() { blank_upper } else { parse_bound(text) });
        let (lower, upper) = match (lower, upper, dialect.lone_bound) {
            (Some(lower), Some(upper), _) => (lower, upper),
            (lower, upper, LoneBound::Optional) => (lower.unwrap_or(zero), upper.unwrap_or(one)),
            (None, None, _) => return Self::unstated(dialect.unstated),
            (Some(lower @ (Bound::Many | Bound::Unreadable(_))), None, _) => (lower, lower),
            (Some(Bound::Count(0)), None, LoneBound::Whole) => (zero, one),
            (Some(only), None, LoneBound::Whole) | (None, Some(only), LoneBound::Whole) => {
                (only, only)
            }
            (lower, upper, LoneBound::One) => (lower.unwrap_or(one), upper.unwrap_or(one)),
        };
        let unreadable = lower.get_unreadable().or(upper.get_unreadable());
        Self { multiplicity: Multiplicity::new(lower.to_lower(), upper.to_upper()), unreadable }
    }

    pub fn unstated(meaning: UnstatedBounds) -> Self {
        let assumed = match meaning {
            UnstatedBounds::One => Multiplicity::new(1, Upper::Limited(1)),
            UnstatedBounds::Any => Multiplicity::any(),
        };
        Multiplicity { is_assumed: true, ..assumed }.into()
    }

    fn from_ranges(ranges: Vec<Range>) -> Self {
        let unreadable = ranges
            .iter()
            .find_map(|&(lower, upper)| lower.get_unreadable().or_else(|| upper?.get_unreadable()));
        let limits = ranges
            .into_iter()
            .map(|(lower, upper)| (lower.to_lower(), upper.unwrap_or(lower).to_upper()));
        Self {
            multiplicity: Multiplicity::union(limits.collect()).unwrap_or_else(Multiplicity::any),
            unreadable,
        }
    }
}

impl Bound<'_> {
    /// As a lower bound, "many" means 0.
    fn to_lower(self) -> u64 {
        self.to_upper().limit().unwrap_or(0)
    }

    fn to_upper(self) -> Upper {
        if let Self::Count(count) = self { Upper::Limited(count) } else { Upper::Unlimited }
    }

    fn get_unreadable(self) -> Option<String> {
        if let Self::Unreadable(text) = self { Some(text.into()) } else { None }
    }
}

/// Whether the whole text is a multiplicity that can be read.
pub fn is_multiplicity(text: &str) -> bool {
    !text.trim().is_empty() && Bounds::parse(text).unreadable.is_none()
}

pub fn is_many(text: &str) -> bool {
    parse_all(many, text).is_some()
}

/// A list of ranges in which a comma has only that meaning, as in USE.
pub fn range_list(input: &mut &str) -> Parse<Bounds> {
    ranges.map(Bounds::from_ranges).verify(|bounds| bounds.unreadable.is_none()).parse_next(input)
}

fn parse_bound(text: &str) -> Bound<'_> {
    match text.parse::<u32>() {
        Ok(count) => Bound::Count(count.into()),
        Err(_) => parse_all(terminated(bound, modifiers), text).unwrap_or(Bound::Unreadable(text)),
    }
}

/// The ranges, and whether `show` has marked them as assumed.
fn typed_multiplicity<'a>(input: &mut &'a str) -> Parse<(Vec<Range<'a>>, bool)> {
    let list = || terminated(ranges, modifiers);
    let bracketed =
        alt((delimited('[', list(), spaced(']')), delimited('(', list(), spaced(')')), ranges));
    terminated((bracketed, opt(spaced("(assumed)")).map(|mark| mark.is_some())), modifiers)
        .parse_next(input)
}

fn modifiers(input: &mut &str) -> Parse<()> {
    repeat(0.., spaced(enclosed("{", "}"))).parse_next(input)
}

fn ranges<'a>(input: &mut &'a str) -> Parse<Vec<Range<'a>>> {
    separated(1.., (bound, opt(preceded(range_separator, bound))), spaced(',')).parse_next(input)
}

fn range_separator(input: &mut &str) -> Parse<()> {
    let dots = alt((take_while(2.., '.'), "…", "-", "–", terminated(".", peek(many))));
    spaced(dots).void().parse_next(input)
}

fn bound<'a>(input: &mut &'a str) -> Parse<Bound<'a>> {
    let count = digit1
        .verify_map(|digits: &str| digits.parse::<i64>().ok())
        .map(|count| Bound::Count(count as u64));
    let readable =
        terminated(alt((count, many.value(Bound::Many))), peek(alt((range_separator, bound_end))));
    let character = preceded(not(alt(("..".void(), bound_end))), any);
    let unreadable = repeat::<_, _, (), _, _>(0.., character).take().map(Bound::Unreadable);
    spaced(alt((readable, unreadable))).parse_next(input)
}

fn bound_end(input: &mut &str) -> Parse<()> {
    // One space at a time keeps a long run of them linear.
    (
        take_while(0..=8, [' ', '\t']),
        alt((eof.void(), one_of([',', ']', ')', '{', '(', '\n']).void())),
    )
        .void()
        .parse_next(input)
}

fn many(input: &mut &str) -> Parse<()> {
    // Ecore's -2 is "unspecified".
    let name = word.verify(|name: &str| {
        contains_word(&["n", "m", "many", "unbounded", "unlimited", "∞"], name)
    });
    preceded(space0, alt((symbol(&["*", "~*", "-1", "-2"]), name))).void().parse_next(input)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typed_multiplicities_are_read() {
        for (text, expected) in [
            ("1", "1"),
            ("*", "0..*"),
            ("[1 .. N]", "1..*"),
            ("0...5", "0..5"),
            ("1-3", "1..3"),
            ("0..-1", "0..*"),
            ("(2,n)", "2..*"),
            ("1, 3..5", "1, 3..5"),
            ("2..* {ordered} {unique}", "2..*"),
            ("[2..* {ordered}]", "2..*"),
        ] {
            let bounds = Bounds::parse(text);
            assert_eq!((&*bounds.multiplicity.to_string(), bounds.unreadable), (expected, None));
        }
    }

    #[test]
    fn unreadable_bounds_limit_nothing() {
        for (text, expected, unreadable) in [
            ("2..max", "2..*", "max"),
            ("1,500", "0..*", "1,500"),
            ("２", "0..*", "２"),
            ("1.5", "0..*", "1.5"),
            ("3..", "3..*", ""),
            ("99999999999999999999", "0..*", "99999999999999999999"),
        ] {
            let bounds = Bounds::parse(text);
            assert_eq!(bounds.multiplicity.to_string(), expected);
            assert_eq!(bounds.unreadable.as_deref(), Some(unreadable));
        }
    }
}
