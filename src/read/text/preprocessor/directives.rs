//! Lines to a tree of directives, without comments and continuations.

use std::rc::Rc;

use winnow::Parser;
use winnow::ascii::{space0, space1};
use winnow::combinator::{alt, delimited, opt, preceded, repeat, separated, terminated};
use winnow::token::{rest, take_while};

use super::expression::{Expression, definedness, expression, identifier};
use crate::read::error::{MAX_DEPTH, Problem};
use crate::read::grammar::{Parse, keyword, parse_all, parse_prefix, phrase, spaced};
use crate::read::text::source::{Expansion, SourceLine, SourceOmission};

pub struct Node<'a> {
    pub line: SourceLine<'a>,
    pub directive: Directive<'a>,
}

pub enum Directive<'a> {
    Text,
    /// With what is wrong, as the rest of a sentence that starts with the line.
    Invalid(&'static str),
    Assign {
        name: String,
        value: Expression,
        scope: Scope,
        is_default: bool,
    },
    Define {
        name: String,
        text: String,
    },
    Undefine(String),
    Declare(Rc<Callable<'a>>),
    Return(Expression),
    Assert(Expression),
    If(Vec<(Condition, Vec<Node<'a>>)>),
    While(Condition, Vec<Node<'a>>),
    Foreach {
        name: String,
        items: Expression,
        body: Vec<Node<'a>>,
    },
    Include {
        target: String,
        mode: IncludeMode,
    },
}

pub enum Condition {
    Holds(Expression),
    Otherwise,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// The global variable if there is one, and else a local one.
    Nearest,
    Local,
    Global,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IncludeMode {
    Once,
    Many,
    /// The lines between `!startsub` and `!endsub`.
    Part,
}

/// A function, a procedure or a macro.
pub struct Callable<'a> {
    pub name: String,
    /// Each with its default.
    pub parameters: Vec<(String, Option<Expression>)>,
    /// Its arguments are text, not expressions.
    pub is_unquoted: bool,
    pub body: Vec<Node<'a>>,
}

const NOT_UNDERSTOOD: Directive = Directive::Invalid("was not understood");

pub fn parse<'a>(
    lines: Vec<SourceLine<'a>>,
    expansion: &mut Expansion,
) -> Result<Vec<Node<'a>>, Problem> {
    let mut parser = TreeParser { lines: clean_lines(lines, expansion).into_iter() };
    Ok(parser.parse_block(&[], 0)?.0)
}

/// Drops comments, and joins each line that ends in a backslash to the next.
fn clean_lines<'a>(lines: Vec<SourceLine<'a>>, expansion: &mut Expansion) -> Vec<SourceLine<'a>> {
    let (mut cleaned, mut lines) =
        (Vec::<SourceLine>::with_capacity(lines.len()), lines.into_iter());
    while let Some(line) = lines.next() {
        let text = line.text.trim();
        if text.starts_with("/'") && !text[2..].contains("'/") {
            if !lines.any(|later| later.text.trim_end().ends_with("'/")) {
                expansion.omissions.push(SourceOmission::unknown(
                    line.span.range.clone(),
                    text,
                    "is never closed",
                ));
            }
        } else if text.starts_with('\'') {
            expansion.is_single |= text == "' uclaont: single classification";
        } else {
            let line = line.narrow(strip_comments);
            match cleaned
                .last_mut()
                .filter(|last| last.text.ends_with('\\') && !last.text.ends_with("\\\\"))
            {
                Some(last) => {
                    last.text.to_mut().pop();
                    append_line(last, &line);
                }
                None => cleaned.push(line),
            }
        }
    }
    cleaned
}

fn append_line(first: &mut SourceLine, next: &SourceLine) {
    first.text.to_mut().push_str(&next.text);
    (first.span.range.end, first.span.is_verbatim) = (next.span.range.end, false);
}

/// A comment within a line counts only at its start or its end.
fn strip_comments(line: &str) -> &str {
    let line = line.trim();
    let line = line
        .strip_prefix("/'")
        .and_then(|comment| comment.split_once("'/"))
        .map_or(line, |halves| halves.1);
    line.strip_suffix("'/")
        .and_then(|rest| rest.rsplit_once("/'"))
        .map_or(line, |halves| halves.0)
        .trim()
}

struct TreeParser<'a> {
    lines: std::vec::IntoIter<SourceLine<'a>>,
}

/// The nodes of a block, and the line that ended it.
type Body<'a> = (Vec<Node<'a>>, Option<SourceLine<'a>>);

/// The keyword of a directive and what follows it. `end if` is `endif`.
fn split_directive(line: &str) -> Option<(String, &str)> {
    let word = || take_while(0.., |c: char| c.is_ascii_alphabetic() || c == '_');
    let name = alt((("end", space1, word()).take(), word()));
    parse_prefix(preceded(('!', space0), (name, rest)), line)
        .map(|(name, rest)| (name.replace([' ', '\t'], ""), rest.trim()))
}

impl<'a> TreeParser<'a> {
    fn parse_block(&mut self, closers: &[&str], depth: usize) -> Result<Body<'a>, Problem> {
        if depth > MAX_DEPTH {
            return Err(Problem::TooDeep(MAX_DEPTH));
        }
        let mut nodes = Vec::new();
        while let Some(mut line) = self.lines.next() {
            let directive = match split_directive(&line.text).map(|(name, _)| name) {
                None => Some(Directive::Text),
                Some(name) if closers.contains(&&*name) => return Ok((nodes, Some(line))),
                Some(name) => self.parse_directive(&name, &mut line, depth)?,
            };
            nodes.extend(directive.map(|directive| Node { line, directive }));
        }
        Ok((nodes, None))
    }

    /// None, for a directive that has no bearing on the model.
    fn parse_directive(
        &mut self,
        name: &str,
        line: &mut SourceLine<'a>,
        depth: usize,
    ) -> Result<Option<Directive<'a>>, Problem> {
        const UNCLOSED: Directive = Directive::Invalid("is never closed");
        if parse_prefix(assignment_target, &line.text).is_some() {
            return Ok(Some(self.parse_assignment(line)));
        }
        let argument = split_directive(&line.text).unwrap_or_default().1;
        let include = |mode| Some(Directive::Include { target: argument.into(), mode });
        let mut parse_body = |closers| {
            self.parse_block(closers, depth + 1).map(|(body, closer)| closer.map(|_| body))
        };
        let directive = match name {
            "pragma" | "theme" | "log" | "dump_memory" | "option" | "assume_transparent"
            | "startsub" | "endsub" => return Ok(None),
            "include" | "include_once" | "includeurl" | "import" => include(IncludeMode::Once),
            "include_many" => include(IncludeMode::Many),
            "includesub" => include(IncludeMode::Part),
            "undef" => parse_all(identifier, argument).map(|name| Directive::Undefine(name.into())),
            "return" => parse_all(expression, argument).map(Directive::Return),
            "assert" => parse_all(terminated(expression, opt((spaced(':'), rest))), argument)
                .map(Directive::Assert),
            "define" => parse_definition(argument, line),
            "if" | "ifdef" | "ifndef" => {
                Some(self.parse_branches(line, depth)?.unwrap_or(UNCLOSED))
            }
            "while" => parse_body(&["endwhile"])?.map_or(Some(UNCLOSED), |body| {
                Some(Directive::While(Condition::Holds(parse_all(expression, argument)?), body))
            }),
            "foreach" => parse_body(&["endfor"])?.map_or(Some(UNCLOSED), |body| {
                let (name, _, items) = parse_all((identifier, phrase("in"), expression), argument)?;
                Some(Directive::Foreach { name: name.into(), items, body })
            }),
            "procedure" | "function" | "unquoted" | "final" | "definelong" => {
                let header = parse_all(
                    (callable_header, opt(preceded(spaced("!return"), expression))),
                    &line.text,
                );
                let (callable, returned) = header.unzip();
                let body = match returned.flatten() {
                    Some(value) => {
                        Some(vec![Node { line: line.clone(), directive: Directive::Return(value) }])
                    }
                    None => parse_body(&["endprocedure", "endfunction", "enddefinelong"])?,
                };
                body.map_or(Some(UNCLOSED), |body| {
                    Some(Directive::Declare(Callable { body, ..callable? }.into()))
                })
            }
            _ => None,
        };
        Ok(Some(directive.unwrap_or(NOT_UNDERSTOOD)))
    }

    /// None, if there is no `!endif`.
    fn parse_branches(
        &mut self,
        first: &SourceLine<'a>,
        depth: usize,
    ) -> Result<Option<Directive<'a>>, Problem> {
        let (mut branches, mut header) = (Some(Vec::new()), first.clone());
        loop {
            let condition = match split_directive(&header.text)
                .as_ref()
                .map(|(name, argument)| (&**name, *argument))
            {
                Some(("endif", _)) => {
                    return Ok(Some(branches.map_or(NOT_UNDERSTOOD, Directive::If)));
                }
                Some(("else", "")) => Some(Condition::Otherwise),
                Some(("ifdef", names)) => parse_all(definedness, names).map(Condition::Holds),
                Some(("ifndef", names)) => parse_all(definedness, names)
                    .map(|names| Condition::Holds(Expression::Not(names.into()))),
                Some(("if" | "elseif", argument)) => {
                    parse_all(expression, argument).map(Condition::Holds)
                }
                _ => None,
            };
            let (body, Some(closer)) = self.parse_block(&["elseif", "else", "endif"], depth + 1)?
            else {
                return Ok(None);
            };
            branches = branches.zip(condition).map(|(mut branches, condition)| {
                branches.push((condition, body));
                branches
            });
            header = closer;
        }
    }

    /// A JSON value may go on over several lines.
    fn parse_assignment(&mut self, line: &mut SourceLine<'a>) -> Directive<'a> {
        let count_open = |text: &str| {
            text.matches(['{', '[']).count() as i64 - text.matches(['}', ']']).count() as i64
        };
        let is_json =
            parse_prefix((assignment_target, spaced(alt(('{', '[')))), &line.text).is_some();
        let mut open_count =
            if is_json && parse_all((assignment_target, expression), &line.text).is_none() {
                count_open(&line.text)
            } else {
                0
            };
        while open_count > 0
            && let Some(next) = self.lines.next()
        {
            open_count += count_open(&next.text);
            append_line(line, &next);
        }
        let parsed = parse_all((assignment_target, expression, opt(spaced(';'))), &line.text);
        parsed.map_or(NOT_UNDERSTOOD, |((scope, name, is_default), value, _)| Directive::Assign {
            name: name.into(),
            value,
            scope,
            is_default,
        })
    }
}

/// `!global $name ?=`: the scope, the name, and whether a value that is already set stays.
fn assignment_target<'a>(input: &mut &'a str) -> Parse<(Scope, &'a str, bool)> {
    let scope = alt((phrase("local").value(Scope::Local), phrase("global").value(Scope::Global)));
    let scope = opt(terminated(scope, space1)).map(|scope| scope.unwrap_or(Scope::Nearest));
    preceded('!', (scope, spaced(identifier), spaced(alt(("?=".value(true), "=".value(false))))))
        .parse_next(input)
}

fn parameters(input: &mut &str) -> Parse<Vec<(String, Option<Expression>)>> {
    let parameter = (spaced(identifier).map(String::from), opt(preceded(spaced('='), expression)));
    delimited('(', separated(0.., parameter, spaced(',')), spaced(')')).parse_next(input)
}

fn callable_header(input: &mut &str) -> Parse<Callable<'static>> {
    let keywords =
        repeat(1.., keyword(&["unquoted", "final", "procedure", "function", "definelong"]));
    let is_unquoted = keywords.fold(
        || false,
        |is_unquoted, word| is_unquoted || matches!(word, "unquoted" | "definelong"),
    );
    let header = (preceded('!', is_unquoted), spaced(identifier), opt(spaced(parameters)));
    let to_callable = |(is_unquoted, name, parameters): (_, &str, Option<_>)| Callable {
        name: name.into(),
        parameters: parameters.unwrap_or_default(),
        is_unquoted,
        body: Vec::new(),
    };
    header.map(to_callable).parse_next(input)
}

/// What follows `!define`: a constant, or a macro of one line.
fn parse_definition<'a>(argument: &str, line: &SourceLine) -> Option<Directive<'a>> {
    let (name, parameters, text) =
        parse_all((identifier, opt(parameters), rest.map(str::trim)), argument)?;
    let Some(parameters) = parameters else {
        return Some(Directive::Define { name: name.into(), text: text.into() });
    };
    let body = vec![Node { line: line.rewrite(text.into()), directive: Directive::Text }];
    Some(Directive::Declare(
        Callable { name: name.into(), parameters, is_unquoted: true, body }.into(),
    ))
}
