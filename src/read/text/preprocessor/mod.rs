//! PlantUML's preprocessor: variables, macros, conditions, loops and includes.
//!
//! It reads no environment variable, clock or data file. What depends on one is [`super::source::UNKNOWN_VALUE`].

mod builtins;
mod directives;
mod evaluate;
mod expression;
mod include;

use std::path::PathBuf;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::Notation;
use super::blocks::Block;
use super::source::{Expansion, SourceFiles, SourceLine, SourceOmission, SourceSpan};
use crate::read::error::{MAX_DEPTH, MAX_EXPANDED_BYTES, MAX_EXPANSION_STEPS, Problem};
use directives::{Callable, Condition, Directive, Node, Scope};
use evaluate::is_true;

/// How deep blocks, calls and expressions may nest together, which bounds the stack.
const MAX_TOTAL_DEPTH: usize = 5 * MAX_DEPTH;

/// A limit that was passed, and the offset of the line.
pub type Refusal = (u32, Problem);

enum Stop {
    /// The line is left out. The text continues a sentence that starts with the line.
    Invalid(&'static str),
    Limit(Problem),
}

/// How a sequence of lines ended.
enum Flow {
    Finished,
    Returned(Value),
}

pub struct Preprocessor<'text, 'files, 'origin> {
    files: &'files mut SourceFiles<'origin>,
    /// These two are for the whole file.
    remaining_steps: usize,
    remaining_bytes: usize,
    state: State<'text>,
}

/// What one diagram has defined and produced so far.
#[derive(Default)]
struct State<'text> {
    expansion: Expansion,
    globals: HashMap<String, Value>,
    /// One for each call that is under way.
    frames: Vec<Frame>,
    callables: HashMap<String, Vec<Rc<Callable<'text>>>>,
    included: HashSet<(PathBuf, String)>,
    include_depth: usize,
    total_depth: usize,
    /// How many loops and repeatable includes are under way.
    repeat_depth: usize,
    /// That of the line that is being executed.
    offset: usize,
}

#[derive(Default)]
struct Frame {
    locals: HashMap<String, Value>,
    lines: Vec<String>,
}

impl<'text, 'files, 'origin> Preprocessor<'text, 'files, 'origin> {
    pub fn new(files: &'files mut SourceFiles<'origin>) -> Self {
        Self {
            files,
            remaining_steps: MAX_EXPANSION_STEPS,
            remaining_bytes: MAX_EXPANDED_BYTES,
            state: State::default(),
        }
    }

    pub fn expand_block(&mut self, block: Block<'text>) -> Result<Expansion, Refusal> {
        let Block { notation, mut lines, file, omissions, .. } = block;
        self.state.expansion.omissions = omissions;
        if let Some(file) = file {
            lines = self.load_embedded_file(notation, &file);
        }
        if notation == Notation::PlantUml {
            self.run_lines(lines).map_err(|problem| (self.state.offset as u32, problem))?;
        } else {
            self.state.expansion.text = lines.into_iter().collect();
        }
        Ok(std::mem::take(&mut self.state).expansion)
    }

    fn run_lines(&mut self, lines: Vec<SourceLine<'text>>) -> Result<(), Problem> {
        let nodes = directives::parse(lines, &mut self.state.expansion)?;
        self.run(&nodes).map(|_| ())
    }

    fn run(&mut self, nodes: &[Node<'text>]) -> Result<Flow, Problem> {
        for node in nodes {
            self.state.offset = node.line.span.range.start;
            match self.nest(|preprocessor| preprocessor.execute(node)) {
                Ok(Flow::Finished) => {}
                Ok(returned) => return Ok(returned),
                Err(Stop::Limit(problem)) => return Err(problem),
                Err(Stop::Invalid(problem)) => {
                    let omission = SourceOmission::unknown(
                        node.line.span.range.clone(),
                        &node.line.text,
                        problem,
                    );
                    self.add_omission(omission).map_err(|_| Problem::ExpandsTooLarge)?;
                }
            }
        }
        Ok(Flow::Finished)
    }

    fn add_omission(&mut self, omission: SourceOmission) -> Result<(), Stop> {
        // A loop may report one line many times.
        self.spend_bytes(size_of::<SourceOmission>() + omission.reason.len())?;
        self.state.expansion.omissions.push(omission);
        Ok(())
    }

    fn nest<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Stop>) -> Result<T, Stop> {
        let state = &mut self.state;
        if state.total_depth >= MAX_TOTAL_DEPTH
            || state.frames.len().max(state.include_depth) > MAX_DEPTH
        {
            return Err(Stop::Limit(Problem::TooDeep(MAX_DEPTH)));
        }
        state.total_depth += 1;
        if self.is_repeating() {
            self.remaining_steps =
                self.remaining_steps.checked_sub(1).ok_or(Stop::Limit(Problem::ExpandsTooLarge))?;
        }
        let result = work(self);
        self.state.total_depth -= 1;
        result
    }

    /// Whether the current line may be executed more than once.
    fn is_repeating(&self) -> bool {
        self.state.repeat_depth > 0 || !self.state.frames.is_empty()
    }

    fn spend_bytes(&mut self, count: usize) -> Result<(), Stop> {
        self.remaining_bytes =
            self.remaining_bytes.checked_sub(count).ok_or(Stop::Limit(Problem::ExpandsTooLarge))?;
        Ok(())
    }

    fn execute(&mut self, node: &Node<'text>) -> Result<Flow, Stop> {
        match &node.directive {
            Directive::Text => self.write_line(&node.line)?,
            Directive::Invalid(problem) => return Err(Stop::Invalid(problem)),
            Directive::Assign { name, value, scope, is_default } => {
                if !(*is_default && self.get_variable(name).is_some()) {
                    let value = self.evaluate(value)?;
                    self.set_variable(name, value, *scope);
                }
            }
            Directive::Define { name, text } => {
                let value = self.substitute(text)?.into_owned().into();
                self.set_variable(name, value, Scope::Global);
            }
            Directive::Undefine(name) => {
                self.state.globals.remove(name);
                self.state.callables.remove(name);
            }
            Directive::Declare(callable) => {
                let overloads = self.state.callables.entry(callable.name.clone()).or_default();
                overloads.retain(|other| other.parameters.len() != callable.parameters.len());
                overloads.push(callable.clone());
            }
            Directive::Return(value) if !self.state.frames.is_empty() => {
                return Ok(Flow::Returned(self.evaluate(value)?));
            }
            Directive::Return(_) => return Err(Stop::Invalid("stands outside a function")),
            Directive::Assert(condition) => {
                is_true(&self.evaluate(condition)?)?.ok_or(Stop::Invalid("does not hold"))?
            }
            Directive::If(branches) => {
                for (condition, body) in branches {
                    if self.test(condition)? {
                        return self.run(body).map_err(Stop::Limit);
                    }
                }
            }
            Directive::While(condition, body) => {
                return self.repeat(body, |preprocessor| preprocessor.test(condition));
            }
            Directive::Foreach { name, items, body } => {
                let mut items = match self.evaluate(items)? {
                    Value::Array(items) => items.into_iter(),
                    Value::Object(fields) => fields
                        .into_iter()
                        .map(|field| field.0.into())
                        .collect::<Vec<_>>()
                        .into_iter(),
                    _ => return Err(Stop::Invalid("does not loop over a list")),
                };
                let advance = |preprocessor: &mut Self| {
                    Ok(items
                        .next()
                        .map(|item| preprocessor.set_variable(name, item, Scope::Local))
                        .is_some())
                };
                return self.repeat(body, advance);
            }
            Directive::Include { target, mode } => self.include(target, *mode, &node.line)?,
        }
        Ok(Flow::Finished)
    }

    fn repeat(
        &mut self,
        body: &[Node<'text>],
        mut advance: impl FnMut(&mut Self) -> Result<bool, Stop>,
    ) -> Result<Flow, Stop> {
        self.state.repeat_depth += 1;
        let mut run_all = || {
            while self.nest(&mut advance)? {
                if let returned @ Flow::Returned(_) = self.run(body).map_err(Stop::Limit)? {
                    return Ok(returned);
                }
            }
            Ok(Flow::Finished)
        };
        let flow = run_all();
        self.state.repeat_depth -= 1;
        flow
    }

    fn test(&mut self, condition: &Condition) -> Result<bool, Stop> {
        match condition {
            Condition::Holds(expression) => is_true(&self.evaluate(expression)?),
            Condition::Otherwise => Ok(true),
        }
    }

    fn get_variable(&self, name: &str) -> Option<&Value> {
        self.state
            .frames
            .last()
            .and_then(|frame| frame.locals.get(name))
            .or_else(|| self.state.globals.get(name))
    }

    fn set_variable(&mut self, name: &str, value: Value, scope: Scope) {
        let State { globals, frames, .. } = &mut self.state;
        let is_local = |frame: &&mut Frame| match scope {
            Scope::Nearest => frame.locals.contains_key(name) || !globals.contains_key(name),
            scope => scope == Scope::Local,
        };
        match frames.last_mut().filter(is_local) {
            Some(frame) => frame.locals.insert(name.into(), value),
            None => globals.insert(name.into(), value),
        };
    }

    /// Adds a line to the result of the innermost call, or else to the diagram.
    fn write_line(&mut self, line: &SourceLine) -> Result<(), Stop> {
        let text = self.substitute(&line.text)?;
        if self.is_repeating() {
            self.spend_bytes(text.len() + size_of::<SourceSpan>())?;
        }
        let is_verbatim = line.span.is_verbatim && text == line.text && !self.is_repeating();
        match self.state.frames.last_mut() {
            Some(frame) => frame.lines.push(text.into()),
            None => self
                .state
                .expansion
                .text
                .push_line(&text, SourceSpan { is_verbatim, ..line.span.clone() }),
        }
        Ok(())
    }
}
