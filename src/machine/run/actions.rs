//! Runs the code of guards, effects, entries and exits.

use super::Runner;
use crate::expression::Expression;
use crate::machine::code::{Mode, Send, Statement, Timer};
use crate::machine::local::{Doubt, RESTLESS, Stimulus};
use crate::machine::value::{Value, evaluate, truth};
use crate::model::Element;

type Locals<'a> = Vec<(&'a str, Option<Value>)>;

impl<'a> Runner<'a> {
    /// What a guard returns, if it gets that far.
    pub(super) fn answer(
        &self,
        code: &'a [Statement],
        locals: &mut Locals<'a>,
    ) -> Option<Option<Value>> {
        code.iter().find_map(|statement| match statement {
            Statement::Return(value) => Some(self.value(value, locals)),
            Statement::Assign { name, value, is_local: true } => {
                locals.push((name, self.value(value, locals)));
                None
            }
            Statement::If(condition, then, otherwise) => match truth(self.value(condition, locals))
            {
                Some(holds) => self.answer(if holds { then } else { otherwise }, locals),
                None => Some(None),
            },
            _ => Some(None),
        })
    }

    fn value(&self, expression: &Expression, locals: &Locals) -> Option<Value> {
        evaluate(expression, &|name| match locals.iter().rfind(|local| local.0 == name) {
            Some(local) => local.1,
            None => self
                .table
                .variable(name)
                .map_or_else(|| self.table.literal(name), |variable| self.local.values[variable]),
        })
    }

    pub(super) fn doubt(&mut self, doubt: Option<Doubt>) {
        self.step.doubt = self.step.doubt.or(doubt);
    }

    /// Returns whether it came to a `return`.
    pub(super) fn execute(
        &mut self,
        code: &'a [Statement],
        element: Element,
        locals: &mut Locals<'a>,
    ) -> bool {
        let table = self.table;
        for statement in code {
            match statement {
                Statement::Return(_) => return true,
                Statement::Assign { name, value, is_local } => {
                    let value = self.value(value, locals).filter(|value| !matches!(value, Value::Integer(number) if number.saturating_abs() > table.greatest));
                    match table
                        .variable(name)
                        .filter(|_| !is_local && locals.iter().all(|local| local.0 != name))
                    {
                        Some(variable) => self.local.values[variable] = value,
                        None => locals.push((name, value)),
                    }
                }
                Statement::If(_, then, otherwise) if then.is_empty() && otherwise.is_empty() => {}
                Statement::If(condition, then, otherwise) => {
                    let known = truth(self.value(condition, locals));
                    self.doubt(known.is_none().then_some(Doubt::Guard(element)));
                    let holds = known.unwrap_or_else(|| self.oracle.choose(2) == 0);
                    if self.execute(if holds { then } else { otherwise }, element, locals) {
                        return true;
                    }
                }
                Statement::Send(Send { port, signal, mode }) => {
                    let sender = match self.step.stimulus {
                        Stimulus::Queued(message) => message.port,
                        Stimulus::Native(pattern) => pattern.message.port,
                        _ => None,
                    };
                    let port = port
                        .as_ref()
                        .map_or(sender.filter(|_| *mode == Mode::Reply), |name| table.port(name));
                    self.step.sends.push(Send {
                        port,
                        signal: self.signals.number(signal),
                        mode: *mode,
                    });
                }
                Statement::Timer(name, change) => {
                    for (_, due) in table
                        .timers
                        .iter()
                        .zip(&mut self.local.timers)
                        .filter(|timer| Some(*timer.0) == table.port(name))
                    {
                        *due = match change {
                            Timer::Once => RESTLESS.min(*due + 1),
                            Timer::Every => RESTLESS,
                            Timer::Cancel => {
                                if *due == RESTLESS {
                                    0
                                } else {
                                    due.saturating_sub(1)
                                }
                            }
                        };
                    }
                }
                // It changes only what it names, or calls the setter of.
                Statement::Skipped(words) => {
                    self.step.skipped_code.push(element);
                    let is_named = |name: &str| {
                        let names = |word: &str, part: &str| {
                            let property =
                                word.strip_prefix("set").map(|rest| rest.trim_prefix('_'));
                            word == part
                                || property
                                    .is_some_and(|property| property.eq_ignore_ascii_case(part))
                        };
                        name.split('.').any(|part| words.iter().any(|word| names(word, part)))
                    };
                    let variables = table
                        .variables
                        .iter()
                        .map(|variable| &*variable.0)
                        .zip(&mut self.local.values);
                    let locals = locals.iter_mut().map(|(name, value)| (*name, value));
                    variables
                        .chain(locals)
                        .filter(|entry| is_named(entry.0))
                        .for_each(|entry| *entry.1 = None);
                    // Code that may return early leaves it open whether the rest runs.
                    if is_named("return") {
                        self.doubt(Some(Doubt::Code(element)));
                        if self.oracle.choose(2) == 1 {
                            return true;
                        }
                    }
                }
            }
        }
        false
    }
}
