//! The preprocessor's built-in functions.

use serde_json::Value;

use super::directives::Scope;
use super::evaluate::{UNEVALUABLE, from_bool, is_true, is_unknown, to_text};
use super::expression::expression;
use super::{Preprocessor, Stop};
use crate::read::grammar::parse_all;
use crate::read::text::source::UNKNOWN_VALUE;

/// Whether a word that a bracket follows is a call. One that is not implemented has an unknown value.
pub fn is_builtin(word: &str) -> bool {
    word.len() > 1
        && word.starts_with('%')
        && word[1..].starts_with(|first: char| first.is_ascii_lowercase())
}

impl Preprocessor<'_, '_, '_> {
    pub(super) fn call_builtin(
        &mut self,
        name: &str,
        mut arguments: Vec<Value>,
    ) -> Result<Value, Stop> {
        let name =
            name.strip_prefix('%').ok_or(Stop::Invalid("calls a function that is not defined"))?;
        let first = arguments.first().map(to_text).unwrap_or_default().into_owned();
        Ok(match (name, arguments.len()) {
            ("variable_exists", 1) => from_bool(self.get_variable(&first).is_some()),
            ("function_exists", 1) => from_bool(self.state.callables.contains_key(&first)),
            ("get_variable_value", 1) => {
                self.get_variable(&first).cloned().unwrap_or_else(|| "".into())
            }
            ("set_variable_value", 2) => {
                self.set_variable(&first, arguments.swap_remove(1), Scope::Global);
                "".into()
            }
            ("invoke_procedure" | "call_user_func" | "retrieve_procedure", 1..) => {
                let arguments = arguments.into_iter().skip(1).map(|value| (None, value)).collect();
                self.nest(|preprocessor| preprocessor.call(&first, arguments))?
            }
            ("eval", 1) => self.evaluate(&parse_all(expression, &first).ok_or(UNEVALUABLE)?)?,
            _ if arguments.iter().any(is_unknown) => UNKNOWN_VALUE.to_string().into(),
            _ => call_pure_function(name, &first, &arguments)?
                .unwrap_or_else(|| UNKNOWN_VALUE.to_string().into()),
        })
    }
}

/// None, if the function is not implemented or its arguments do not fit. `text` is the first as text.
fn call_pure_function(name: &str, text: &str, arguments: &[Value]) -> Result<Option<Value>, Stop> {
    let get_number = |index: usize| to_text(arguments.get(index)?).trim().parse::<i64>().ok();
    let get_index = |index| usize::try_from(get_number(index)?).ok();
    let count_true =
        || arguments.iter().try_fold(0, |count, value| Ok(count + usize::from(is_true(value)?)));
    let value = match (name, arguments) {
        ("true", []) => from_bool(true),
        ("false", []) => from_bool(false),
        ("not" | "nor", [_, ..]) => from_bool(count_true()? == 0),
        ("or", [_, ..]) => from_bool(count_true()? > 0),
        ("and" | "nand", [_, ..]) => {
            from_bool((count_true()? == arguments.len()) == (name == "and"))
        }
        ("xor" | "nxor", [_, ..]) => from_bool((count_true()? == 1) == (name == "xor")),
        ("boolval", [_]) => from_bool(text == "1" || text.eq_ignore_ascii_case("true")),
        ("newline" | "n", []) => "\\n".into(),
        ("left_align", []) => "\\l".into(),
        ("right_align", []) => "\\r".into(),
        ("breakline", []) => "\n".into(),
        ("tab", []) => "\t".into(),
        ("dollar", []) => "$".into(),
        ("percent", []) => "%".into(),
        ("backslash", []) => "\\".into(),
        ("string", [_]) => text.into(),
        ("upper", [_]) => text.to_uppercase().into(),
        ("lower", [_]) => text.to_lowercase().into(),
        ("size", [Value::Array(items)]) => items.len().into(),
        ("size", [Value::Object(fields)]) => fields.len().into(),
        ("size", [Value::Number(_)]) => 0.into(),
        ("strlen" | "size", [_]) => text.chars().count().into(),
        ("strpos", [_, part]) => text
            .find(&*to_text(part))
            .map_or(-1, |index| text[..index].chars().count() as i64)
            .into(),
        ("splitstr", [_, separators]) => {
            let separators = to_text(separators);
            text.split(|character| separators.contains(character))
                .filter(|part| !part.is_empty())
                .collect()
        }
        ("get_json_keys", [Value::Object(fields)]) => fields.keys().cloned().collect(),
        ("json_key_exists", [value, key]) => from_bool(value.get(&*to_text(key)).is_some()),
        ("get_json_type", [value]) => match value {
            Value::Array(_) => "array",
            Value::Object(_) => "object",
            Value::Number(_) => "number",
            Value::Bool(_) => "boolean",
            _ => "string",
        }
        .into(),
        _ => {
            return Ok(match (name, arguments.len()) {
                ("intval", 1) => get_number(0).map(Value::from),
                ("mod", 2) => get_number(0)
                    .zip(get_number(1))
                    .and_then(|(left, right)| left.checked_rem(right))
                    .map(Value::from),
                ("chr", 1) => get_index(0)
                    .and_then(|code| char::from_u32(code.try_into().ok()?))
                    .map(|c| c.to_string().into()),
                ("ord", 1) => text.chars().next().map(|first| u32::from(first).into()),
                ("dec2hex", 1) => get_number(0).map(|number| format!("{number:x}").into()),
                ("hex2dec", 1) => i64::from_str_radix(text, 16).ok().map(Value::from),
                ("substr", 2 | 3) => get_index(1).map(|start| {
                    text.chars()
                        .skip(start)
                        .take(get_index(2).unwrap_or(usize::MAX))
                        .collect::<String>()
                        .into()
                }),
                ("str2json", 1) => serde_json::from_str(text).ok(),
                _ => None,
            });
        }
    };
    Ok(Some(value))
}
