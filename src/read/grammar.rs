//! The pieces that the grammars of all text notations share.

use winnow::Parser;
use winnow::ascii::{Caseless, space0};
use winnow::combinator::{delimited, eof, not, opt, preceded, terminated};
use winnow::error::EmptyError;
use winnow::token::{one_of, take_till, take_until, take_while};

use crate::expression::is_name;

/// A failure has no details: recovery reports the whole statement.
pub type Parse<T> = Result<T, EmptyError>;

/// A parser of text whose results may borrow from it.
pub trait Grammar<'a, T>: Parser<&'a str, T, EmptyError> {}

impl<'a, T, P: Parser<&'a str, T, EmptyError>> Grammar<'a, T> for P {}

/// Applies a grammar to the whole of `text`, apart from spaces around it.
pub fn parse_all<'a, T>(grammar: impl Grammar<'a, T>, mut text: &'a str) -> Option<T> {
    delimited(space0, grammar, (space0, eof)).parse_next(&mut text).ok()
}

/// Applies a grammar to the start of `text`.
pub fn parse_prefix<'a, T>(mut grammar: impl Grammar<'a, T>, mut text: &'a str) -> Option<T> {
    grammar.parse_next(&mut text).ok()
}

/// Allows spaces before a token.
pub fn spaced<'a, T>(token: impl Grammar<'a, T>) -> impl Grammar<'a, T> {
    preceded(space0, token)
}

pub fn word<'a>(input: &mut &'a str) -> Parse<&'a str> {
    take_while(1.., is_name).parse_next(input)
}

/// One of some words, in any case, after any spaces.
pub fn keyword<'a>(words: &'static [&'static str]) -> impl Grammar<'a, &'a str> {
    spaced(word.verify(|found: &str| contains_word(words, found)))
}

/// A phrase in any case that does not run on into a name, after any spaces.
pub fn phrase<'a>(text: &'static str) -> impl Grammar<'a, &'a str> {
    spaced(terminated(Caseless(text), not(one_of(is_name))))
}

/// The first of some symbols that the input starts with.
pub fn symbol<'a>(symbols: &'static [&'static str]) -> impl Grammar<'a, &'a str> {
    move |input: &mut &'a str| {
        let found = symbols.iter().find(|symbol| input.starts_with(**symbol)).ok_or(EmptyError)?;
        let matched;
        (matched, *input) = input.split_at(found.len());
        Ok(matched)
    }
}

/// What stands between two delimiters.
pub fn enclosed<'a>(opener: &'static str, closer: &'static str) -> impl Grammar<'a, &'a str> {
    delimited(opener, take_until(0.., closer), closer)
}

/// Brackets that may nest, and what stands between them.
pub fn balanced<'a>(opener: char, closer: char) -> impl Grammar<'a, &'a str> {
    move |input: &mut &'a str| {
        let (inside, mut depth) = (input.strip_prefix(opener).ok_or(EmptyError)?, 1);
        let closes = |character| {
            depth += i32::from(character == opener) - i32::from(character == closer);
            depth == 0
        };
        let end = inside.find(closes).ok_or(EmptyError)?;
        *input = &inside[end + closer.len_utf8()..];
        Ok(&inside[..end])
    }
}

/// The empty text at the current position.
pub fn position<'a>(input: &mut &'a str) -> Parse<&'a str> {
    Ok(&input[..0])
}

/// The rest of the line, trimmed. It fails only at the end of the input.
pub fn line<'a>(input: &mut &'a str) -> Parse<&'a str> {
    delimited(not(eof), take_till(0.., '\n'), opt('\n')).map(str::trim).parse_next(input)
}

/// Whether a word is in a list, in any case.
pub fn contains_word(list: &[&str], word: &str) -> bool {
    list.iter().any(|known| word.eq_ignore_ascii_case(known))
}

/// Each substring that stands between two delimiters.
pub fn find_enclosed<'a>(
    text: &'a str,
    opener: &'a str,
    closer: &'a str,
) -> impl Iterator<Item = &'a str> {
    text.split(opener).skip(1).filter_map(move |segment| Some(segment.split_once(closer)?.0))
}
