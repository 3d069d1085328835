//! Tokens to an [`Expression`]. C's operators are read as OCL's.

use super::{Call, Expression, Operator, Tokens, Variable, is_word};

/// These limits keep a tree shallow enough to be walked by recursion.
const MAX_NESTING: usize = 64;
const MAX_STEPS: usize = 2000;

const KEYWORDS: [&str; 12] =
    ["and", "or", "xor", "implies", "not", "if", "then", "else", "endif", "let", "in", "div"];
const COLLECTIONS: [&str; 5] = ["Set", "Bag", "Sequence", "OrderedSet", "Collection"];

/// Reads as many tokens as make one expression.
pub fn expression(tokens: &mut Tokens) -> Option<Expression> {
    Parser { tokens, depth: 0, steps: 0 }.binary(0)
}

struct Parser<'a, 'text> {
    tokens: &'a mut Tokens<'text>,
    depth: usize,
    steps: usize,
}

fn operator(token: &str) -> Option<(Operator, u8)> {
    Some(match token {
        ".." => (Operator::Range, 1),
        "implies" => (Operator::Implies, 2),
        "xor" | "XOR" => (Operator::Xor, 3),
        "or" | "OR" | "||" => (Operator::Or, 3),
        "and" | "AND" | "&&" => (Operator::And, 4),
        "=" | "==" => (Operator::Equal, 5),
        "<>" | "!=" => (Operator::Unequal, 5),
        "<" => (Operator::Less, 6),
        "<=" => (Operator::AtMost, 6),
        ">" => (Operator::Greater, 6),
        ">=" => (Operator::AtLeast, 6),
        "+" => (Operator::Plus, 7),
        "-" => (Operator::Minus, 7),
        "*" => (Operator::Times, 8),
        "/" => (Operator::Divide, 8),
        "div" => (Operator::Quotient, 8),
        "mod" | "%" => (Operator::Remainder, 8),
        _ => return None,
    })
}

const UNARY: u8 = 9;

impl Parser<'_, '_> {
    /// An expression whose operators all bind more tightly than `floor`.
    fn binary(&mut self, floor: u8) -> Option<Expression> {
        self.depth = Some(self.depth + 1).filter(|&depth| depth <= MAX_NESTING)?;
        let (mut left, mut last) = (self.unary()?, None);
        while let Some((next, power)) = operator(self.tokens.peek()).filter(|next| next.1 > floor) {
            // Versions of OCL disagree on which of `or` and `xor` binds more tightly.
            if last
                .replace((next, power))
                .is_some_and(|last| last.0 != next && (last.1, power) == (3, 3))
            {
                return None;
            }
            self.step()?;
            left = Expression::Binary(next, [left, self.binary(power)?].into());
        }
        self.depth -= 1;
        Some(left)
    }

    fn step(&mut self) -> Option<&str> {
        self.steps += 1;
        (self.steps <= MAX_STEPS).then(|| self.tokens.take())
    }

    fn unary(&mut self) -> Option<Expression> {
        if self.tokens.eat("not") || self.tokens.eat("NOT") || self.tokens.eat("!") {
            return Some(Expression::Not(self.binary(UNARY)?.into()));
        }
        if self.tokens.eat("-") {
            return Some(Expression::Negative(self.binary(UNARY)?.into()));
        }
        let mut source = self.primary()?;
        loop {
            source = match self.tokens.peek() {
                "." | "->" => {
                    let is_arrow = self.step()? == "->";
                    let name = self.path()?;
                    self.call(Some(source), is_arrow, name)?
                }
                "[" => {
                    self.step()?;
                    Expression::Qualified(source.into(), self.items("]")?)
                }
                "@" if self.tokens.second() == "pre" => {
                    self.step()?;
                    self.tokens.take();
                    Expression::Previous(source.into())
                }
                _ => return Some(source),
            };
        }
    }

    fn primary(&mut self) -> Option<Expression> {
        let token = self.tokens.peek();
        if is_word(token) && !KEYWORDS.contains(&token) {
            return self.named();
        }
        Some(match self.tokens.take() {
            "(" => self.until(")")?,
            "if" => Expression::If(
                [self.until("then")?, self.until("else")?, self.until("endif")?].into(),
            ),
            "let" => Expression::Let(self.variables("in")?, self.binary(0)?.into()),
            "#" => Expression::Literal(format!("#{}", self.tokens.word()?)),
            _ if token.starts_with(|first: char| first.is_ascii_digit()) => {
                // To C, `010` is 8.
                let number = token.parse().ok().filter(|_| token == "0" || !token.starts_with('0'));
                number.map_or_else(|| Expression::Literal(token.into()), Expression::Integer)
            }
            _ if token == "*" || (token.len() > 1 && token.starts_with(['\'', '"'])) => {
                Expression::Literal(token.into())
            }
            _ => return None,
        })
    }

    fn named(&mut self) -> Option<Expression> {
        let name = self.path()?;
        if name == "Tuple" && self.tokens.eat("{") {
            return self.variables("}").map(Expression::Tuple);
        }
        if name == "Tuple" && self.tokens.eat("(") {
            return self.variables(")").map(Expression::Tuple);
        }
        let is_collection = COLLECTIONS.contains(&&*name);
        let named = match self.tokens.peek() {
            "(" => self.call(None, false, name)?,
            _ => Expression::Name(name),
        };
        if is_collection && self.tokens.eat("{") {
            return Some(Expression::Collection(named.into(), self.items("}")?));
        }
        Some(named)
    }

    fn path(&mut self) -> Option<String> {
        let mut path = self.tokens.word()?.to_owned();
        while self.tokens.eat("::") {
            path = path + "::" + self.tokens.word()?;
        }
        Some(path)
    }

    fn call(
        &mut self,
        source: Option<Expression>,
        is_arrow: bool,
        name: String,
    ) -> Option<Expression> {
        let mut call = Call { source, is_arrow, name, variables: Vec::new(), arguments: None };
        if self.tokens.eat("(") {
            if self.declares_variables() {
                call.variables = self.variables("|")?;
            }
            call.arguments = Some(self.items(")")?);
        }
        Some(Expression::Call(call.into()))
    }

    /// Whether names come next that lead up to a type or a bar.
    fn declares_variables(&self) -> bool {
        let mut ahead = *self.tokens;
        ahead.list(Tokens::word).is_some() && matches!(ahead.peek(), ":" | "|" | ";")
    }

    fn variables(&mut self, closer: &str) -> Option<Vec<Variable>> {
        let mut variables = Vec::new();
        loop {
            let name = self.tokens.word()?.into();
            let declared = if self.tokens.eat(":") { Some(self.binary(UNARY)?) } else { None };
            let value = if self.tokens.eat("=") { Some(self.binary(0)?) } else { None };
            variables.push(Variable { name, declared, value });
            if !self.tokens.eat(",") && !self.tokens.eat(";") {
                return self.tokens.expect(closer).map(|_| variables);
            }
        }
    }

    fn until(&mut self, closer: &str) -> Option<Expression> {
        self.binary(0).filter(|_| self.tokens.eat(closer))
    }

    fn items(&mut self, closer: &str) -> Option<Vec<Expression>> {
        let mut items = Vec::new();
        while !self.tokens.eat(closer) {
            if !items.is_empty() {
                self.tokens.expect(",")?;
            }
            items.push(self.binary(0)?);
        }
        Some(items)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Option<Expression> {
        Expression::parse(Tokens::ocl(text))
    }

    #[test]
    fn all_of_ocl_is_parsed() {
        for text in [
            "self.a->forAll(x, y : P::T | x <> y implies x.n@pre > -1.5) -- why",
            "let s : Set(Integer) = Set{1..3, 5}, t = Tuple{a : String = 'it\\'s'} in s->includes(2)",
            "items->iterate(i; sum : Real = 0 | sum + i.price[key] * 2) >= 0",
            "if kind = #big then T.allInstances()->isEmpty() else _'odd name'.oclIsUndefined() endif",
        ] {
            assert!(parse(text).is_some(), "{text}");
        }
    }

    #[test]
    fn operators_bind_as_in_ocl() {
        let bracketed = parse("((not a) and (b = ((c + (d * e)) < f))) implies (g or (h and i))");
        assert!(bracketed.is_some());
        assert_eq!(parse("not a and b = c + d * e < f implies g or h and i"), bracketed);
    }

    #[test]
    fn what_is_ambiguous_prose_or_too_large_is_refused() {
        let (deep, long) = ("(".repeat(100_000), "a and ".repeat(100_000) + "a");
        for text in ["a or b xor c", "must be positive", "", "a->", &deep, &long] {
            assert_eq!(parse(text), None);
        }
    }
}
