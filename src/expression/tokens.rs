//! Cuts text into words, numbers, strings and symbols. Any text can be cut.

/// A cursor over a text's tokens, each of which is a slice of the text.
#[derive(Clone, Copy)]
pub struct Tokens<'a> {
    /// Empty at the end.
    next: &'a str,
    rest: &'a str,
    starts_line: bool,
    /// What starts a comment that runs to the end of its line, besides `//`.
    comment: &'static str,
}

const PAIRS: [&str; 15] =
    ["->", "::", "..", "<>", "<=", ">=", "==", "!=", "&&", "||", ":=", "+=", "-=", "++", "--"];

impl<'a> Tokens<'a> {
    /// For OCL and USE, where `--` starts a comment.
    pub fn ocl(text: &'a str) -> Self {
        Self::with_comments(text, "--")
    }

    pub fn with_comments(text: &'a str, comment: &'static str) -> Self {
        let mut tokens = Self { next: "", rest: text, starts_line: true, comment };
        tokens.take();
        tokens
    }

    /// The length of the token that `text` starts with.
    pub fn get_length(text: &str) -> usize {
        length(text)
    }

    pub fn peek(&self) -> &'a str {
        self.next
    }

    /// The token after the next.
    pub fn second(&self) -> &'a str {
        let mut ahead = *self;
        ahead.take();
        ahead.next
    }

    /// Whether a line break comes before the next token.
    pub fn starts_line(&self) -> bool {
        self.starts_line
    }

    pub fn is_done(&self) -> bool {
        self.next.is_empty()
    }

    pub fn take(&mut self) -> &'a str {
        let before = self.rest;
        let text = loop {
            let text = self.rest.trim_start();
            let closer = match text.starts_with("//") || text.starts_with(self.comment) {
                true => "\n",
                false if text.starts_with("/*") => "*/",
                false => break text,
            };
            self.rest = text.split_once(closer).map_or(&text[text.len()..], |parts| parts.1);
        };
        self.starts_line = before[..before.len() - text.len()].contains('\n');
        let token;
        (token, self.rest) = text.split_at(length(text));
        std::mem::replace(&mut self.next, token)
    }

    /// Says that the next token is not what was wanted.
    pub fn surprise(&self, wanted: &str) -> String {
        let found =
            if self.is_done() { "the end of the file".into() } else { format!("`{}`", self.next) };
        format!("expected {wanted}, but found {found}")
    }

    /// Takes the next token if it is this one.
    pub fn eat(&mut self, token: &str) -> bool {
        self.expect(token).is_some()
    }

    pub fn expect(&mut self, token: &str) -> Option<&'a str> {
        (self.next == token).then(|| self.take())
    }

    /// Takes the tokens up to this one and with it, or else all.
    pub fn skip_past(&mut self, token: &str) {
        while !self.is_done() && self.take() != token {}
    }

    /// A name, without the quotes of `_'odd name'`.
    pub fn word(&mut self) -> Option<&'a str> {
        let word = is_word(self.next).then(|| self.take())?;
        Some(word.strip_prefix("_'").map_or(word, |quoted| quoted.trim_end_matches('\'')))
    }

    /// One or more of something, with commas between them.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Some(items)
    }
}

pub fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| is_name(first) && !first.is_ascii_digit())
}

/// Where a slice of a text starts.
pub fn offset_in(text: &str, slice: &str) -> usize {
    slice.as_ptr().addr() - text.as_ptr().addr()
}

/// Whether a name may hold a character. Outside ASCII, that includes accents that stand alone.
pub fn is_name(letter: char) -> bool {
    let is_sign = letter.is_ascii() || letter.is_whitespace() || matches!(letter, '«' | '»' | '…');
    letter.is_alphanumeric() || matches!(letter, '_' | '$') || !is_sign
}

fn length(text: &str) -> usize {
    let run = |from: usize| text[from..].find(|c| !is_name(c)).map_or(text.len(), |n| from + n);
    match text.as_bytes() {
        [] => 0,
        [b'_', b'\'', ..] => 1 + quoted(&text[1..]),
        [b'\'' | b'"', ..] => quoted(text),
        [b'0'..=b'9', ..] => match text.as_bytes()[run(0)..] {
            [b'.', b'0'..=b'9', ..] => run(run(0) + 1),
            _ => run(0),
        },
        _ if text.starts_with(is_name) => run(0),
        _ if PAIRS.iter().any(|pair| text.starts_with(pair)) => 2,
        _ => text.ceil_char_boundary(1),
    }
}

/// A quote that is not closed on its line stands alone.
fn quoted(text: &str) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while let Some(&byte) = bytes.get(at).filter(|&&byte| byte != b'\n') {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == bytes[0] {
            return at;
        }
    }
    1
}
