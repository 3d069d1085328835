//! Works out expressions, as far as their variables are known.

use super::code::own_name;
use crate::expression::{Expression, Operator};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// False is 0 and true is 1.
    Integer(i64),
    /// The number of an enumeration's literal.
    Literal(usize),
}

pub fn truth(value: Option<Value>) -> Option<bool> {
    match value? {
        Value::Integer(number) => Some(number != 0),
        Value::Literal(_) => None,
    }
}

pub fn both(first: Option<bool>, second: Option<bool>) -> Option<bool> {
    if first == Some(false) || second == Some(false) { Some(false) } else { first.and(second) }
}

pub fn either(first: Option<bool>, second: Option<bool>) -> Option<bool> {
    if first == Some(true) || second == Some(true) { Some(true) } else { first.and(second) }
}

/// None, if it is not known.
pub fn evaluate(expression: &Expression, lookup: &dyn Fn(&str) -> Option<Value>) -> Option<Value> {
    let boolean = |value: Option<bool>| value.map(|value| Value::Integer(value.into()));
    let (operator, [left, right]) = match expression {
        Expression::Integer(number) => return Some(Value::Integer(*number)),
        Expression::Not(inner) => {
            return boolean(truth(evaluate(inner, lookup)).map(|holds| !holds));
        }
        Expression::Negative(inner) => {
            (Operator::Minus, [Some(Value::Integer(0)), evaluate(inner, lookup)])
        }
        Expression::Binary(operator, sides) => {
            let is_logical = matches!(
                operator,
                Operator::And | Operator::Or | Operator::Xor | Operator::Implies
            );
            // Languages disagree on how far the `not` in `not x = 1` reaches. For truths it is all one.
            if let (Expression::Not(inner), false) = (&sides[0], is_logical) {
                let [left, right] = [&**inner, &sides[1]].map(|side| {
                    evaluate(side, lookup).filter(|value| matches!(value, Value::Integer(0 | 1)))
                });
                return match operator {
                    Operator::Equal => boolean(Some(left? != right?)),
                    Operator::Unequal => boolean(Some(left? == right?)),
                    _ => None,
                };
            }
            (*operator, sides.each_ref().map(|side| evaluate(side, lookup)))
        }
        other => {
            let name = own_name(other)?;
            return boolean(name.to_lowercase().parse().ok()).or_else(|| lookup(name));
        }
    };
    let (first, second) = match (operator, left, right) {
        (Operator::And, ..) => return boolean(both(truth(left), truth(right))),
        (Operator::Or, ..) => return boolean(either(truth(left), truth(right))),
        (Operator::Implies, ..) => {
            return boolean(either(truth(left).map(|holds| !holds), truth(right)));
        }
        (Operator::Xor, ..) => return boolean(Some(truth(left)? != truth(right)?)),
        (Operator::Equal | Operator::Unequal, Some(Value::Literal(_)), Some(Value::Literal(_))) => {
            return boolean(Some((left == right) == (operator == Operator::Equal)));
        }
        (_, Some(Value::Integer(first)), Some(Value::Integer(second))) => (first, second),
        _ => return None,
    };
    let number = match operator {
        Operator::Equal => (first == second).into(),
        Operator::Unequal => (first != second).into(),
        Operator::Less => (first < second).into(),
        Operator::AtMost => (first <= second).into(),
        Operator::Greater => (first > second).into(),
        Operator::AtLeast => (first >= second).into(),
        Operator::Plus => first.checked_add(second)?,
        Operator::Minus => first.checked_sub(second)?,
        Operator::Times => first.checked_mul(second)?,
        // Languages disagree on fractions, and on the sign of a remainder.
        Operator::Divide | Operator::Quotient if first.checked_rem(second)? == 0 => first / second,
        Operator::Remainder if first >= 0 && second > 0 => first % second,
        _ => return None,
    };
    Some(Value::Integer(number))
}
