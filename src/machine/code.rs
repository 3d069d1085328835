//! The action language: sends, timers, assignments and conditions. All else is skipped.

use crate::expression::{Call, Expression, Operator, Tokens, expression, is_name, is_word};

/// Deeper blocks are skipped.
const MAX_NESTING: usize = 32;
const LOGGERS: [&str; 7] = ["cout", "cerr", "endl", "printf", "puts", "print", "println"];

#[derive(Debug, PartialEq, Eq)]
pub enum Statement {
    Assign {
        name: String,
        value: Expression,
        is_local: bool,
    },
    If(Expression, Vec<Statement>, Vec<Statement>),
    Return(Expression),
    Send(Send<Option<String>, String>),
    Timer(String, Timer),
    /// With the words in it.
    Skipped(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Send<Port, Signal> {
    /// None is the machine itself or, for a reply, whoever sent the current event.
    pub port: Port,
    pub signal: Signal,
    pub mode: Mode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Signal,
    /// The sender waits for a reply.
    Call,
    Reply,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timer {
    Once,
    Every,
    Cancel,
}

/// `is_port` says what a message can be sent to.
pub fn statements(text: &str, is_port: &dyn Fn(&str) -> bool) -> Vec<Statement> {
    let mut parser = Parser { tokens: Tokens::with_comments(text, "//"), is_port, depth: 0 };
    let mut statements = Vec::new();
    while !parser.tokens.is_done() {
        parser.statement(&mut statements);
    }
    statements
}

/// A guard is an expression, or statements that return one.
pub fn guard(text: &str) -> Vec<Statement> {
    let bare = text.trim().trim_end_matches(';');
    let bare = bare.strip_prefix('[').and_then(|inside| inside.strip_suffix(']')).unwrap_or(bare);
    match Expression::parse(Tokens::with_comments(bare, "//")) {
        Some(value) => vec![Statement::Return(value)],
        None => statements(text, &|_| false),
    }
}

pub fn words(text: &str) -> Vec<String> {
    text.split(|letter| !is_name(letter))
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

/// The name in `x`, `this->x` or `self.x`.
pub fn own_name(expression: &Expression) -> Option<&str> {
    match expression {
        Expression::Call(call)
            if call.arguments.is_none() && call.source.as_ref().is_some_and(is_self) =>
        {
            Some(&call.name)
        }
        other => other.name(),
    }
}

fn is_self(expression: &Expression) -> bool {
    matches!(expression.name(), Some("self" | "this"))
}

/// Visits statements and those inside them.
pub fn walk<'a>(statements: &'a [Statement], visit: &mut dyn FnMut(&'a Statement)) {
    for statement in statements {
        visit(statement);
        if let Statement::If(_, then, otherwise) = statement {
            [then, otherwise].into_iter().for_each(|branch| walk(branch, visit));
        }
    }
}

/// The parts of an expression that are not operators.
pub fn operands(expression: &Expression) -> Vec<&Expression> {
    match expression {
        Expression::Not(inner) | Expression::Negative(inner) => operands(inner),
        Expression::Binary(_, sides) => sides.iter().flat_map(operands).collect(),
        other => vec![other],
    }
}

/// Whether working it out calls nothing.
fn is_pure(expression: &Expression) -> bool {
    let is_field = |operand| {
        std::iter::successors(Some(operand), |&inner| as_call(inner)?.source.as_ref())
            .all(|part| as_call(part).is_none_or(|call| call.arguments.is_none()))
    };
    operands(expression).into_iter().all(is_field)
}

fn as_call(expression: &Expression) -> Option<&Call> {
    match expression {
        Expression::Call(call) => Some(call),
        _ => None,
    }
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    is_port: &'a dyn Fn(&str) -> bool,
    depth: usize,
}

impl Parser<'_> {
    fn statement(&mut self, into: &mut Vec<Statement>) {
        let (start, known) = (self.tokens, into.len());
        self.depth += 1;
        if self.depth > MAX_NESTING || self.understood(into).is_none() {
            self.tokens = start;
            into.truncate(known);
            into.extend(self.skip());
        }
        self.depth -= 1;
    }

    fn understood(&mut self, into: &mut Vec<Statement>) -> Option<()> {
        if self.tokens.eat(";") {
            return Some(());
        }
        if self.tokens.eat("{") {
            while !self.tokens.is_done() && !self.tokens.eat("}") {
                self.statement(into);
            }
            return Some(());
        }
        if self.tokens.eat("if") {
            return self.conditional(into);
        }
        let start = self.tokens;
        let forms = [Self::phrase, Self::assignment, Self::call];
        into.extend(forms.into_iter().find_map(|form| {
            self.tokens = start;
            form(self).filter(|_| {
                self.tokens.eat(";")
                    || self.tokens.eat(",")
                    || self.tokens.is_done()
                    || self.tokens.peek() == "}"
                    || self.tokens.starts_line()
            })
        })?);
        Some(())
    }

    fn conditional(&mut self, into: &mut Vec<Statement>) -> Option<()> {
        self.tokens.expect("(")?;
        let mut condition = expression(&mut self.tokens).filter(|_| self.tokens.eat(")"))?;
        // A send says that it has worked.
        if let Some(send) = self.effect(&condition) {
            into.push(send);
            condition = Expression::Integer(1);
        }
        let mut branches = [Vec::new(), Vec::new()];
        self.statement(&mut branches[0]);
        if self.tokens.eat("else") {
            self.statement(&mut branches[1]);
        }
        let [then, otherwise] = branches;
        into.push(Statement::If(condition, then, otherwise));
        Some(())
    }

    /// `send signal to port`, `call operation on port`, `reply` and `return value`.
    fn phrase(&mut self) -> Option<Option<Statement>> {
        let mode = match self.tokens.take() {
            "return" if self.tokens.peek() == ";" => {
                return Some(Some(Statement::Return(Expression::Integer(0))));
            }
            "return" => return Some(Some(Statement::Return(expression(&mut self.tokens)?))),
            "send" => Mode::Signal,
            "call" => Mode::Call,
            "reply" => Mode::Reply,
            _ => return None,
        };
        let is_bare = mode == Mode::Reply
            && (!is_word(self.tokens.peek())
                || self.tokens.peek() == "to"
                || self.tokens.starts_line());
        let signal = match if is_bare {
            Expression::Name("reply".into())
        } else {
            expression(&mut self.tokens)?
        } {
            Expression::Name(name) => name,
            Expression::Call(call) if call.source.is_none() => call.name,
            _ => return None,
        };
        let port = match self.tokens.eat("to") || self.tokens.eat("on") || self.tokens.eat("via") {
            true => expression(&mut self.tokens).and_then(|port| self.port(&port))?,
            false => (mode == Mode::Reply).then_some(None)?,
        };
        Some(Some(Statement::Send(Send { port, signal, mode })))
    }

    fn assignment(&mut self) -> Option<Option<Statement>> {
        let tokens = &mut self.tokens;
        let prefix = tokens.expect("++").or_else(|| tokens.expect("--"));
        let is_local = ["bool", "boolean", "int", "long", "auto", "var"].contains(&tokens.peek())
            && is_word(tokens.second())
            && !tokens.take().is_empty();
        if matches!(tokens.peek(), "this" | "self") && matches!(tokens.second(), "->" | ".") {
            tokens.take();
            tokens.take();
        }
        let mut name = tokens.word()?.to_owned();
        while tokens.eat(".") {
            name = format!("{name}.{}", tokens.word()?);
        }
        let sign = prefix.unwrap_or_else(|| tokens.take());
        let operand = match sign {
            "++" | "--" => Expression::Integer(1),
            "=" | ":=" | "+=" | "-=" => expression(tokens)?,
            _ => return None,
        };
        if let Some(timer @ Statement::Timer(..)) = self.effect(&operand) {
            return Some(Some(timer));
        }
        let operator = if sign.starts_with('+') {
            Some(Operator::Plus)
        } else {
            sign.starts_with('-').then_some(Operator::Minus)
        };
        let value = operator.map_or(operand.clone(), |operator| {
            Expression::Binary(operator, [Expression::Name(name.clone()), operand].into())
        });
        is_pure(&value).then_some(Some(Statement::Assign { name, value, is_local }))
    }

    /// A send, a timer, or a line of a log, which is no statement at all.
    fn call(&mut self) -> Option<Option<Statement>> {
        self.tokens.eat("^");
        let call = expression(&mut self.tokens)?;
        let source =
            as_call(&call)?.source.as_ref().and_then(own_name).unwrap_or_default().to_lowercase();
        if source.ends_with("log") || source.ends_with("logger") {
            Some(None)
        } else {
            self.effect(&call).map(Some)
        }
    }

    fn port(&self, expression: &Expression) -> Option<Option<String>> {
        if is_self(expression) {
            Some(None)
        } else {
            own_name(expression).filter(|name| (self.is_port)(name)).map(|name| Some(name.into()))
        }
    }

    fn effect(&self, expression: &Expression) -> Option<Statement> {
        let call = as_call(expression).filter(|call| call.arguments.is_some())?;
        let source = call.source.as_ref()?;
        let timer = |timer| Some(Statement::Timer(self.port(source)??, timer));
        let send = |call: &Call, mode| {
            Some(Statement::Send(Send {
                port: Some(self.port(call.source.as_ref()?)??),
                signal: call.name.clone(),
                mode,
            }))
        };
        match &*call.name {
            "informIn" | "informAt" => timer(Timer::Once),
            "informEvery" => timer(Timer::Every),
            "cancelTimer" => timer(Timer::Cancel),
            _ if call.is_arrow => send(call, Mode::Signal),
            "send" | "sendAt" => send(as_call(source)?, Mode::Signal),
            "invoke" | "invokeAt" => send(as_call(source)?, Mode::Call),
            "reply" => send(as_call(source)?, Mode::Reply),
            _ => None,
        }
    }

    /// Takes one statement, whatever it is. What only writes to the console does not count.
    fn skip(&mut self) -> Option<Statement> {
        let (mut words, mut depth, mut assigns) = (Vec::new(), 0, false);
        loop {
            let token = self.tokens.take();
            assigns |= matches!(token, "++" | "--" | "=" | "+=" | "-=");
            words.extend(is_word(token).then(|| token.to_owned()));
            depth += i32::from(matches!(token, "(" | "{")) - i32::from(matches!(token, ")" | "}"));
            let is_closed = depth <= 0
                && ((matches!(token, ";" | "}") && self.tokens.peek() != "else")
                    || self.tokens.peek() == "}");
            if is_closed || self.tokens.is_done() {
                break;
            }
        }
        let first = words.iter().find(|word| !matches!(word.as_str(), "std" | "System" | "out"));
        let is_output = first.is_none_or(|word| LOGGERS.contains(&word.as_str()));
        let sends = words.iter().any(|word| matches!(word.as_str(), "send" | "invoke" | "reply"));
        (assigns || sends || !is_output).then_some(Statement::Skipped(words))
    }
}
