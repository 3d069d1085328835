//! Small pieces of grammar for messages.

use std::fmt::Display;

use itertools::Itertools;

/// The most items that a sentence lists.
const MAX_LISTED: usize = 8;

/// `a Paper`, `an Order`.
pub fn a(noun: &str) -> String {
    let sounds_like_vowel = noun.starts_with(['A', 'E', 'I', 'O', 'a', 'e', 'i', 'o']);
    format!("{} {noun}", if sounds_like_vowel { "an" } else { "a" })
}

/// The plural of a word, or `X1 objects` for a name that does not end like one.
pub fn plural(noun: &str) -> String {
    let ends = |endings: &[&str]| endings.iter().any(|ending| noun.ends_with(ending));
    if !noun.ends_with(|last: char| last.is_ascii_lowercase())
        || (ends(&["s"]) && !ends(&["ss", "us"]))
    {
        format!("{noun} objects")
    } else if ends(&["s", "x", "z", "ch", "sh"]) {
        format!("{noun}es")
    } else if ends(&["y"]) && !ends(&["ay", "ey", "oy", "uy"]) {
        format!("{}ies", &noun[..noun.len() - 1])
    } else {
        format!("{noun}s")
    }
}

/// `1 Paper`, `3 Papers`.
pub fn counted(count: impl Display, noun: &str) -> String {
    match count.to_string() {
        one if one == "1" => format!("1 {noun}"),
        count => format!("{count} {}", plural(noun)),
    }
}

/// `A, B and C`, with `and` for the conjunction. A long list ends in `and 5 more`.
pub fn list<T: Display>(items: impl ExactSizeIterator<Item = T>, conjunction: &str) -> String {
    let total = items.len();
    let mut shown = items
        .take(if total > MAX_LISTED + 1 { MAX_LISTED } else { total })
        .map(|item| item.to_string())
        .collect_vec();
    if shown.len() < total {
        shown.push(format!("{} more", total - shown.len()));
    }
    match shown.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => shown.concat(),
    }
}
