//! OCL's expressions, which also serve as guards and actions. Knows nothing of models.

mod parser;
mod tokens;

pub use parser::expression;
pub use tokens::{Tokens, is_name, is_word, offset_in};

/// The whole syntax tree. A type is written as an expression too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expression {
    Integer(i64),
    /// A string, a real, `*` or `#literal`, as it was written.
    Literal(String),
    /// `self`, `true`, `wheels` or `Cars::Wheel`.
    Name(String),
    Not(Box<Expression>),
    Negative(Box<Expression>),
    Binary(Operator, Box<[Expression; 2]>),
    /// The condition, then its two branches.
    If(Box<[Expression; 3]>),
    Let(Vec<Variable>, Box<Expression>),
    Call(Box<Call>),
    /// `source[keys]`
    Qualified(Box<Expression>, Vec<Expression>),
    /// `source@pre`
    Previous(Box<Expression>),
    /// `Set{1, 2}`, with its type.
    Collection(Box<Expression>, Vec<Expression>),
    Tuple(Vec<Variable>),
}

/// A step to a property, or a call of an operation or an iterator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub source: Option<Expression>,
    /// It follows `->`, not `.`.
    pub is_arrow: bool,
    pub name: String,
    pub variables: Vec<Variable>,
    /// None, without brackets.
    pub arguments: Option<Vec<Expression>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    pub declared: Option<Expression>,
    pub value: Option<Expression>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Range,
    Implies,
    Xor,
    Or,
    And,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Plus,
    Minus,
    Times,
    Divide,
    Quotient,
    Remainder,
}

impl Expression {
    /// None, unless the whole text is one expression.
    pub fn parse(mut tokens: Tokens) -> Option<Self> {
        expression(&mut tokens).filter(|_| tokens.is_done())
    }

    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Name(name) => Some(name),
            _ => None,
        }
    }
}

impl Call {
    pub fn arguments(&self) -> &[Expression] {
        self.arguments.as_deref().unwrap_or_default()
    }
}
