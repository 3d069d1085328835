//! The template language, as it is written. Every `&str` is a slice of the file.

use crate::expression::{Tokens, is_word};

/// What is wrong, and the text at which it is.
pub type Fault<'a> = (&'a str, String);

pub struct File<'a> {
    /// `uml`, or a path.
    pub metamodel: &'a str,
    /// The class whose objects make up the size, if not all do.
    pub counted: Option<&'a str>,
    pub templates: Vec<Template<'a>>,
}

pub struct Template<'a> {
    pub name: &'a str,
    pub is_abstract: bool,
    pub parent: Option<&'a str>,
    pub weight: u32,
    /// What is wrong with it, if it is a fault to plant.
    pub fault: Option<&'a str>,
    pub nodes: Vec<Node<'a>>,
    pub edges: Vec<Edge<'a>>,
}

#[derive(Clone)]
pub struct Node<'a> {
    pub name: &'a str,
    /// The word before its type, or `=` for a binding.
    pub mode: &'a str,
    pub target: Path<'a>,
    /// An upper bound of None is `*`.
    pub bounds: Option<(u32, Option<u32>)>,
    pub values: Vec<(&'a str, Vec<Value<'a>>)>,
}

/// Each step is a name, and `first`, `last` or nothing.
pub type Path<'a> = Vec<(&'a str, &'a str)>;

#[derive(Clone)]
pub struct Edge<'a> {
    pub source: Path<'a>,
    pub reference: &'a str,
    pub target: Path<'a>,
}

#[derive(Clone)]
pub enum Value<'a> {
    Text(&'a str),
    /// From the first number to the second.
    Range(i64, i64),
    /// A word, or the objects that a reference leads to.
    Path(Path<'a>),
}

const MODES: [&str; 6] = ["outer", "next", "any", "unique", "earlier", "endpoint"];

pub fn parse(text: &str) -> Result<File<'_>, Fault<'_>> {
    let mut parser = Parser(Tokens::with_comments(text, "//"));
    parser.expect("metamodel")?;
    let metamodel = parser.string().map_or_else(|| parser.expect("uml"), Ok)?;
    let counted = parser.0.eat("count").then(|| parser.name()).transpose()?;
    let mut templates = vec![parser.template()?];
    while !parser.0.is_done() {
        templates.push(parser.template()?);
    }
    Ok(File { metamodel, counted, templates })
}

struct Parser<'a>(Tokens<'a>);

impl<'a> Parser<'a> {
    fn unexpected(&self, wanted: &str) -> Fault<'a> {
        (self.0.peek(), self.0.surprise(wanted))
    }

    fn expect(&mut self, token: &str) -> Result<&'a str, Fault<'a>> {
        self.0.expect(token).ok_or_else(|| self.unexpected(&format!("`{token}`")))
    }

    fn name(&mut self) -> Result<&'a str, Fault<'a>> {
        self.0.word().ok_or_else(|| self.unexpected("a name"))
    }

    fn string(&mut self) -> Option<&'a str> {
        let inside = self.0.peek().strip_prefix('"')?.strip_suffix('"')?;
        self.0.take();
        Some(inside)
    }

    fn number<T: std::str::FromStr>(&mut self) -> Result<T, Fault<'a>> {
        let number = self.0.peek().parse().map_err(|_| self.unexpected("a whole number"))?;
        self.0.take();
        Ok(number)
    }

    fn template(&mut self) -> Result<Template<'a>, Fault<'a>> {
        let is_abstract = self.0.eat("abstract");
        self.expect("template")?;
        let name = self.name()?;
        let parent = self.0.eat("extends").then(|| self.name()).transpose()?;
        let weight = if self.0.eat("weight") { self.number::<u16>()?.into() } else { 1 };
        let fault = self
            .0
            .eat("fault")
            .then(|| self.string().ok_or_else(|| self.unexpected("a text in quotes")))
            .transpose()?;
        let mut template = Template {
            name,
            is_abstract,
            parent,
            weight,
            fault,
            nodes: Vec::new(),
            edges: Vec::new(),
        };
        self.expect("{")?;
        while !self.0.eat("}") {
            match self.0.second() {
                ":" | "=" => self.node(&mut template)?,
                _ => {
                    let (source, reference) = self.reference()?;
                    self.expect("->")?;
                    while {
                        template.edges.push(Edge {
                            source: source.clone(),
                            reference,
                            target: self.path()?,
                        });
                        self.0.eat(",")
                    } {}
                }
            }
        }
        Ok(template)
    }

    fn node(&mut self, template: &mut Template<'a>) -> Result<(), Fault<'a>> {
        let (name, sign) = (self.name()?, self.0.take());
        let has_mode = MODES.contains(&self.0.peek()) && is_word(self.0.second());
        let mode = if sign == "=" {
            sign
        } else if has_mode {
            self.0.take()
        } else {
            ""
        };
        let mut node = Node { name, mode, target: self.path()?, bounds: None, values: Vec::new() };
        if self.0.eat("[") {
            node.bounds = Some(self.bounds()?);
        }
        if self.0.eat("in") {
            let (source, reference) = self.reference()?;
            template.edges.push(Edge { source, reference, target: vec![(name, "")] });
        }
        if self.0.eat("{") {
            while !self.0.eat("}") {
                let (feature, _) = (self.name()?, self.expect("=")?);
                let mut values = vec![self.value()?];
                while self.0.eat("|") {
                    values.push(self.value()?);
                }
                node.values.push((feature, values));
                self.0.eat(",");
            }
        }
        template.nodes.push(node);
        Ok(())
    }

    fn bounds(&mut self) -> Result<(u32, Option<u32>), Fault<'a>> {
        let at = self.0.peek();
        let lower = if at == "*" { 0 } else { self.number()? };
        let upper = match at == "*" || self.0.eat("..") {
            true => (!self.0.eat("*")).then(|| self.number()).transpose()?,
            false => Some(lower),
        };
        self.expect("]")?;
        if upper.is_some_and(|upper| upper < lower) {
            Err((at, "the lower bound is above the upper".into()))
        } else {
            Ok((lower, upper))
        }
    }

    fn value(&mut self) -> Result<Value<'a>, Fault<'a>> {
        if is_word(self.0.peek()) {
            return self.path().map(Value::Path);
        }
        if let Some(text) = self.string() {
            return Ok(Value::Text(text));
        }
        if self.0.peek().contains('.') && self.0.peek().parse::<f64>().is_ok() {
            return Ok(Value::Text(self.0.take()));
        }
        let signed = |parser: &mut Self| {
            Ok(if parser.0.eat("-") { -1 } else { 1 } * parser.number::<i64>()?)
        };
        let (at, from) = (self.0.peek(), signed(self)?);
        let to = if self.0.eat("..") { signed(self)? } else { from };
        if to < from {
            Err((at, "the range is the wrong way round".into()))
        } else {
            Ok(Value::Range(from, to))
        }
    }

    fn path(&mut self) -> Result<Path<'a>, Fault<'a>> {
        let mut path = Vec::new();
        while path.is_empty() || self.0.eat(".") {
            let (name, mut end) = (self.name()?, "");
            if self.0.peek() == "[" && matches!(self.0.second(), "first" | "last") {
                (_, end, _) = (self.0.take(), self.0.take(), self.expect("]")?);
            }
            path.push((name, end));
        }
        Ok(path)
    }

    /// `node.reference`
    fn reference(&mut self) -> Result<(Path<'a>, &'a str), Fault<'a>> {
        let mut path = self.path()?;
        let last = path
            .pop()
            .filter(|_| !path.is_empty())
            .ok_or_else(|| self.unexpected("`:`, `=`, or `.` and a reference"))?;
        Ok((path, last.0))
    }
}
