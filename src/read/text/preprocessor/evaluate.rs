//! Evaluates expressions, and replaces the variables and calls in a line.

use std::borrow::Cow;

use serde_json::Value;
use winnow::Parser;
use winnow::ascii::space0;
use winnow::combinator::{alt, delimited, opt, peek, repeat, separated, terminated};
use winnow::token::{none_of, one_of};

use super::directives::Callable;
use super::expression::{
    Argument, Expression, argument_name, arguments, identifier, is_identifier_character,
    member_key, string,
};
use super::{Flow, Frame, Preprocessor, Stop};
use crate::read::grammar::{Parse, balanced, enclosed};
use crate::read::text::source::UNKNOWN_VALUE;

/// Each with its name, if it has one.
pub type Arguments = Vec<(Option<String>, Value)>;

pub const UNEVALUABLE: Stop = Stop::Invalid("could not be evaluated");

pub fn to_text(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Into::into)
}

pub fn is_unknown(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.contains(UNKNOWN_VALUE))
}

pub fn is_true(value: &Value) -> Result<bool, Stop> {
    match value {
        _ if is_unknown(value) => Err(Stop::Invalid("depends on a value that is not known")),
        Value::Number(number) => Ok(number.as_i64() != Some(0)),
        Value::Bool(holds) => Ok(*holds),
        other => Ok(!to_text(other).is_empty()),
    }
}

pub fn from_bool(holds: bool) -> Value {
    i64::from(holds).into()
}

/// About how many bytes a copy takes.
fn measure(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(|item| size_of::<Value>() + measure(item)).sum(),
        Value::Object(fields) => {
            fields.iter().map(|(key, item)| key.len() + size_of::<Value>() + measure(item)).sum()
        }
        _ => 0,
    }
}

fn apply_operator(operator: &str, left: Value, right: Value) -> Result<Value, Stop> {
    let numbers = left.as_i64().zip(right.as_i64());
    let compare = || {
        numbers
            .map_or_else(|| to_text(&left).cmp(&to_text(&right)), |(left, right)| left.cmp(&right))
    };
    let compute = |operation: fn(i64, i64) -> Option<i64>| {
        numbers.and_then(|(left, right)| operation(left, right)).ok_or(UNEVALUABLE)
    };
    Ok(match operator {
        "+" if numbers.is_none() => format!("{}{}", to_text(&left), to_text(&right)).into(),
        _ if is_unknown(&left) || is_unknown(&right) => UNKNOWN_VALUE.to_string().into(),
        "+" => compute(i64::checked_add)?.into(),
        "-" => compute(i64::checked_sub)?.into(),
        "*" => compute(i64::checked_mul)?.into(),
        "/" => compute(i64::checked_div)?.into(),
        "&&" => from_bool(is_true(&left)? && is_true(&right)?),
        "||" => from_bool(is_true(&left)? || is_true(&right)?),
        "==" => from_bool(compare().is_eq()),
        "!=" => from_bool(compare().is_ne()),
        "<" => from_bool(compare().is_lt()),
        "<=" => from_bool(compare().is_le()),
        ">" => from_bool(compare().is_gt()),
        _ => from_bool(compare().is_ge()),
    })
}

fn get_member<'a>(value: &'a Value, key: &Value) -> Option<&'a Value> {
    let key = to_text(key);
    value.get(&*key).or_else(|| value.get(key.parse::<usize>().ok()?))
}

/// The arguments of a macro, which are text. Quotes around a whole one do not count.
fn unquoted_arguments<'a>(input: &mut &'a str) -> Parse<Vec<(Option<String>, &'a str)>> {
    let part = alt((balanced('(', ')'), enclosed("\"", "\""), none_of([',', '(', ')']).take()));
    let bare = repeat::<_, _, (), _, _>(0.., part).take().map(str::trim);
    let argument =
        (argument_name, alt((terminated(string, (space0, peek(one_of([',', ')'])))), bare)));
    let none = ('(', space0, ')').value(Vec::new());
    alt((none, delimited('(', separated(1.., argument, ','), ')'))).parse_next(input)
}

impl<'text> Preprocessor<'text, '_, '_> {
    pub(super) fn evaluate(&mut self, expression: &Expression) -> Result<Value, Stop> {
        let value = self.nest(|preprocessor| preprocessor.evaluate_unmeasured(expression))?;
        self.spend_bytes(measure(&value))?;
        Ok(value)
    }

    fn evaluate_unmeasured(&mut self, expression: &Expression) -> Result<Value, Stop> {
        Ok(match expression {
            Expression::Literal(value) => value.clone(),
            Expression::Name(name) => {
                self.get_variable(name).cloned().unwrap_or_else(|| name.as_str().into())
            }
            Expression::IsDefined(name) => from_bool(
                self.get_variable(name).is_some() || self.state.callables.contains_key(name),
            ),
            Expression::Call(name, arguments) => {
                let arguments = self.evaluate_arguments(arguments)?;
                self.call(name, arguments)?
            }
            Expression::Index(source, keys) => {
                let mut value = self.evaluate(source)?;
                for key in keys {
                    if !is_unknown(&value) {
                        value = get_member(&value, &self.evaluate(key)?)
                            .cloned()
                            .unwrap_or_else(|| "".into());
                    }
                }
                value
            }
            Expression::Not(operand) => from_bool(!is_true(&self.evaluate(operand)?)?),
            Expression::Chain(first, rest) => {
                let mut value = self.evaluate(first)?;
                for (operator, operand) in rest {
                    value = apply_operator(operator, value, self.evaluate(operand)?)?;
                    self.spend_bytes(measure(&value))?;
                }
                value
            }
        })
    }

    fn evaluate_arguments(&mut self, arguments: &[Argument]) -> Result<Arguments, Stop> {
        arguments
            .iter()
            .map(|argument| Ok((argument.name.clone(), self.evaluate(&argument.value)?)))
            .collect()
    }

    /// The value that a function returns, or the lines that a procedure writes.
    pub(super) fn call(&mut self, name: &str, arguments: Arguments) -> Result<Value, Stop> {
        let Some(overloads) = self.state.callables.get(name) else {
            return self
                .call_builtin(name, arguments.into_iter().map(|argument| argument.1).collect());
        };
        let accepts = |callable: &Callable| {
            let required_count =
                callable.parameters.iter().filter(|parameter| parameter.1.is_none()).count();
            (required_count..=callable.parameters.len()).contains(&arguments.len())
        };
        let callable = overloads
            .iter()
            .filter(|callable| accepts(callable))
            .min_by_key(|callable| callable.parameters.len());
        let callable = callable.ok_or(Stop::Invalid("has the wrong number of arguments"))?.clone();
        let (named, positional): (Vec<_>, Vec<_>) =
            arguments.into_iter().partition(|argument| argument.0.is_some());
        let (mut frame, mut positional) = (Frame::default(), positional.into_iter());
        frame.locals.extend(named.into_iter().filter_map(|(name, value)| Some((name?, value))));
        for (parameter, default) in &callable.parameters {
            if !frame.locals.contains_key(parameter) {
                let value = match positional.next() {
                    Some((_, value)) => value,
                    None => self.evaluate(default.as_ref().ok_or(UNEVALUABLE)?)?,
                };
                frame.locals.insert(parameter.clone(), value);
            }
        }
        self.state.frames.push(frame);
        let flow = self.run(&callable.body).map_err(Stop::Limit)?;
        let lines = self.state.frames.pop().unwrap_or_default().lines;
        Ok(match flow {
            Flow::Returned(value) => value,
            Flow::Finished => lines.join("\n").into(),
        })
    }

    /// Replaces each variable and each call that stands in the text as a whole word.
    pub(super) fn substitute<'a>(&mut self, text: &'a str) -> Result<Cow<'a, str>, Stop> {
        let has_definitions = !(self.state.globals.is_empty() && self.state.callables.is_empty());
        if !has_definitions && !text.contains('%') {
            return Ok(text.into());
        }
        let (mut result, mut rest) = (String::new(), text);
        while let Some(start) =
            rest.find(|c| is_identifier_character(c) || matches!(c, '$' | '%' | '\\'))
        {
            result.push_str(&rest[..start]);
            rest = &rest[start..];
            // The letter of `\n` is no part of the word after it.
            let word = alt(("\\n", identifier, winnow::token::any.take()))
                .parse_next(&mut rest)
                .unwrap_or_default();
            match self.expand_word(word, &mut rest)? {
                Some(value) => {
                    let value = to_text(&value);
                    self.spend_bytes(value.len())?;
                    // `##` joins a variable to the text beside it.
                    result.truncate(result.trim_suffix("##").len());
                    result.push_str(&value);
                    rest = rest.trim_prefix("##");
                }
                None => result.push_str(word),
            }
        }
        Ok((result + rest).into())
    }

    /// Takes the arguments or the members that follow the word off `rest`.
    fn expand_word(&mut self, word: &str, rest: &mut &str) -> Result<Option<Value>, Stop> {
        let overloads = self.state.callables.get(word);
        let is_unquoted = overloads
            .is_some_and(|overloads| overloads.iter().any(|callable| callable.is_unquoted));
        if is_unquoted
            && !rest.starts_with('(')
            && overloads.into_iter().flatten().any(|callable| callable.parameters.is_empty())
        {
            return self.call(word, Vec::new()).map(Some);
        }
        if rest.starts_with('(') && (overloads.is_some() || super::builtins::is_builtin(word)) {
            let arguments = if is_unquoted {
                let texts = unquoted_arguments(rest).map_err(|_| UNEVALUABLE)?;
                let expand = |(name, text)| {
                    Ok((name, self.nest(|preprocessor| preprocessor.substitute(text))?.into()))
                };
                texts.into_iter().map(expand).collect::<Result<_, Stop>>()?
            } else {
                self.evaluate_arguments(&arguments(0).parse_next(rest).map_err(|_| UNEVALUABLE)?)?
            };
            return self.call(word, arguments).map(Some);
        }
        let Some(mut value) = self.get_variable(word).cloned() else { return Ok(None) };
        self.spend_bytes(measure(&value))?;
        while (value.is_array() || value.is_object())
            && let Ok(Some(key)) = opt(member_key(0)).parse_next(rest)
        {
            value = get_member(&value, &self.evaluate(&key)?).ok_or(UNEVALUABLE)?.clone();
        }
        Ok(Some(value))
    }
}
