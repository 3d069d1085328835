//! The grammar of the preprocessor's expressions.

use serde_json::Value;
use winnow::Parser;
use winnow::ascii::digit1;
use winnow::combinator::{alt, delimited, not, opt, preceded, repeat, separated, terminated};
use winnow::error::EmptyError;
use winnow::token::{one_of, take_while};

use crate::read::grammar::{Grammar, Parse, enclosed, spaced, symbol};

const MAX_NESTING: usize = 32;
/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 6] =
    [&["||"], &["&&"], &["==", "!="], &["<=", ">=", "<", ">"], &["+", "-"], &["*", "/"]];

pub enum Expression {
    Literal(Value),
    /// A variable or, if there is none, the word itself.
    Name(String),
    /// Whether a variable or a macro has this name.
    IsDefined(String),
    Call(String, Vec<Argument>),
    /// A member of a JSON value.
    Index(Box<Expression>, Vec<Expression>),
    Not(Box<Expression>),
    /// Operators of one precedence, from left to right.
    Chain(Box<Expression>, Vec<(&'static str, Expression)>),
}

pub struct Argument {
    pub name: Option<String>,
    pub value: Expression,
}

pub fn is_identifier_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub fn identifier<'a>(input: &mut &'a str) -> Parse<&'a str> {
    (opt(one_of(['$', '%'])), take_while(1.., is_identifier_character)).take().parse_next(input)
}

pub fn string<'a>(input: &mut &'a str) -> Parse<&'a str> {
    spaced(alt((enclosed("\"", "\""), enclosed("'", "'")))).parse_next(input)
}

pub fn expression(input: &mut &str) -> Parse<Expression> {
    chain(input, 0, 0, operand)
}

/// The condition of `!ifdef`: names, with `!`, `&&`, `||` and brackets.
pub fn definedness(input: &mut &str) -> Parse<Expression> {
    fn name(input: &mut &str, depth: usize) -> Parse<Expression> {
        let is_negated = opt(spaced('!')).parse_next(input)?.is_some();
        let inner = delimited(
            spaced('('),
            |input: &mut &str| chain(input, 0, depth + 1, name),
            spaced(')'),
        );
        let name = alt((inner, spaced(identifier).map(|name| Expression::IsDefined(name.into()))))
            .parse_next(input)?;
        Ok(if is_negated { Expression::Not(name.into()) } else { name })
    }
    chain(input, 0, 0, name)
}

type Operand = fn(&mut &str, usize) -> Parse<Expression>;

fn chain(input: &mut &str, level: usize, depth: usize, operand: Operand) -> Parse<Expression> {
    let Some(&operators) = OPERATORS.get(level) else {
        return if depth < MAX_NESTING { operand(input, depth) } else { Err(EmptyError) };
    };
    let tighter = |input: &mut &str| chain(input, level + 1, depth, operand);
    let operator = spaced(symbol(operators))
        .verify_map(|found| operators.iter().copied().find(|known| *known == found));
    let (first, rest): (_, Vec<_>) =
        (tighter, repeat(0.., (operator, tighter))).parse_next(input)?;
    Ok(if rest.is_empty() { first } else { Expression::Chain(first.into(), rest) })
}

fn operand(input: &mut &str, depth: usize) -> Parse<Expression> {
    let inner = |input: &mut &str| chain(input, 0, depth + 1, operand);
    let number = terminated(
        (opt('-'), digit1).take().parse_to::<i64>(),
        not(one_of(is_identifier_character)),
    );
    let literal = alt((number.map(Value::from), string.map(Value::from), json));
    if let Some(found) =
        opt(spaced(alt((literal.map(Expression::Literal), delimited('(', inner, spaced(')'))))))
            .parse_next(input)?
    {
        return Ok(found);
    }
    let name = spaced(identifier).parse_next(input)?.to_owned();
    let source = match input.starts_with('(') {
        true => Expression::Call(name, arguments(depth + 1).parse_next(input)?),
        false => Expression::Name(name),
    };
    let keys: Vec<_> = repeat(0.., member_key(depth + 1)).parse_next(input)?;
    Ok(if keys.is_empty() { source } else { Expression::Index(source.into(), keys) })
}

/// `.field` or `[key]`.
pub fn member_key<'a>(depth: usize) -> impl Grammar<'a, Expression> {
    let field = preceded('.', identifier).map(|name| Expression::Literal(name.into()));
    alt((
        field,
        delimited('[', move |input: &mut &str| chain(input, 0, depth, operand), spaced(']')),
    ))
}

pub fn arguments<'a>(depth: usize) -> impl Grammar<'a, Vec<Argument>> {
    let argument = (argument_name, move |input: &mut &str| chain(input, 0, depth, operand));
    delimited(
        '(',
        separated(0.., argument.map(|(name, value)| Argument { name, value }), spaced(',')),
        spaced(')'),
    )
}

/// The `$name =` of a keyword argument.
pub fn argument_name(input: &mut &str) -> Parse<Option<String>> {
    let name = spaced(identifier).verify(|name: &str| name.starts_with('$'));
    opt(terminated(name, (spaced('='), not('='))).map(String::from)).parse_next(input)
}

fn json(input: &mut &str) -> Parse<Value> {
    input.starts_with(['[', '{']).ok_or(EmptyError)?;
    let mut values = serde_json::Deserializer::from_str(input).into_iter();
    let value = values.next().and_then(Result::ok).ok_or(EmptyError)?;
    *input = &input[values.byte_offset()..];
    Ok(value)
}
