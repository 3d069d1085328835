//! Streams XML to the XMI reader, and finds the place of whatever is wrong with it.
//!
//! One thread decodes the file and cuts it into tokens while another reads them, unless the whole
//! file fits in one batch. A batch keeps its piece of the file, so no token is copied.

use std::io::{self, BufRead, Read};
use std::sync::mpsc::sync_channel;

use quick_xml::encoding::DecodingReader;
use quick_xml::errors::IllFormedError;
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesRef, BytesStart, BytesText, Event};
use quick_xml::{Error, Reader};

use super::document::Document;
use super::error::{Failure, MAX_BYTES, MAX_XML_DEPTH, Problem};
use super::xmi::Xmi;
use crate::expression::offset_in;
use crate::model::Lines;

/// How far into a file its XMI header is sought.
const HEADER_BYTES: usize = 2048;
const BATCH_BYTES: usize = 48 << 10;
const BATCHES_IN_FLIGHT: usize = 8;

/// A problem, and the offset at which it was met.
type Fault = (u32, Problem);

/// Adds the elements of an XML stream to `document`, whose places so far end at `start`.
/// Returns where they end now.
pub fn read(mut input: impl BufRead, document: &mut Document, start: u32) -> Result<u32, Failure> {
    let head = input.fill_buf()?;
    let head = &head[..head.len().min(HEADER_BYTES)];
    let has_xmi_header = ["xmlns:xmi", "xmi:version", "xmi.version"]
        .iter()
        .any(|signature| memchr::memmem::find(head, signature.as_bytes()).is_some());
    let mut tokenizer = Tokenizer {
        decoded: DecodingReader::new(input),
        lines: std::mem::take(&mut document.lines),
        rest: Vec::new(),
        offset: start,
        open: OpenElements::default(),
        is_done: false,
    };
    let mut xmi = Xmi::new(document);
    let outcome = stream(&mut tokenizer, &mut xmi).map_err(|fault| match fault {
        // The cause may quote a file that holds no model.
        (offset, Problem::Malformed(_)) if !xmi.is_model() && !has_xmi_header => {
            (offset, Problem::NoModel("it is not well-formed XML".into()))
        }
        fault => fault,
    });
    document.lines = tokenizer.lines;
    let locate = |offset| Some(document.lines.position(offset));
    outcome
        .map(|()| tokenizer.offset)
        .map_err(|(offset, problem)| Failure { position: locate(offset), problem })
}

fn stream(tokenizer: &mut Tokenizer<impl BufRead>, xmi: &mut Xmi) -> Result<(), Fault> {
    tokenizer.declaration()?;
    let first = tokenizer.batch();
    if tokenizer.is_done {
        return first.feed(xmi);
    }
    let (sender, receiver) = sync_channel::<Batch>(BATCHES_IN_FLIGHT);
    std::thread::scope(|scope| {
        let reader = scope.spawn(move || {
            [first].into_iter().chain(receiver).try_for_each(|batch| batch.feed(xmi))
        });
        while !tokenizer.is_done && sender.send(tokenizer.batch()).is_ok() {}
        drop(sender);
        reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

#[derive(Default)]
struct Batch {
    text: String,
    /// That of `text` in the file.
    offset: u32,
    /// Each with the start and the length of its piece of `text`.
    tokens: Vec<(Token, u32, u32)>,
    /// What stopped the tokenizer after these.
    fault: Option<Fault>,
}

enum Token {
    Open { name_length: u32, is_empty: bool },
    Close,
    Text,
    Verbatim,
    Entity,
    Comment,
    DocType,
}

impl Batch {
    fn feed(self, xmi: &mut Xmi) -> Result<(), Fault> {
        for (token, start, length) in self.tokens {
            let text = &self.text[start as usize..][..length as usize];
            match token {
                Token::Open { name_length, is_empty } => {
                    let offset = self.offset + start - 1;
                    xmi.open(&BytesStart::from_content(text, name_length as usize), offset)
                        .map_err(|problem| (offset, problem))?;
                    if is_empty {
                        xmi.close();
                    }
                }
                Token::Close => xmi.close(),
                Token::Text => xmi.text(&BytesText::from_escaped(text).xml10_content()),
                Token::Verbatim => xmi.text(text),
                Token::Entity => {
                    match (BytesRef::new(text).resolve_char_ref(), resolve_predefined_entity(text))
                    {
                        (Ok(Some(character)), _) => xmi.text(character.encode_utf8(&mut [0; 4])),
                        (_, Some(text)) => xmi.text(text),
                        _ => {
                            let offset = self.offset + start - 1;
                            xmi.entity(text, offset).map_err(|problem| (offset, problem))?
                        }
                    }
                }
                Token::Comment => xmi.comment(text),
                Token::DocType => xmi.entities.declare(text),
            }
        }
        self.fault.map_or(Ok(()), Err)
    }
}

struct Tokenizer<R> {
    decoded: DecodingReader<R>,
    lines: Lines,
    /// What has been decoded but not cut into tokens, and its offset in the file.
    rest: Vec<u8>,
    offset: u32,
    open: OpenElements,
    is_done: bool,
}

/// Their names, which outlast a batch.
#[derive(Default)]
struct OpenElements {
    names: String,
    starts: Vec<usize>,
}

impl<R: BufRead> Tokenizer<R> {
    /// Decodes more, and returns whether the file has ended.
    fn decode(&mut self, count: usize) -> Result<bool, Fault> {
        let known = self.rest.len();
        self.rest.reserve(count);
        let outcome = (&mut self.decoded).take(count as u64).read_to_end(&mut self.rest);
        self.lines.scan(self.offset + known as u32, &self.rest[known..]);
        let end = self.offset + self.rest.len() as u32;
        match outcome {
            Ok(_) if u64::from(end) > MAX_BYTES => Err((end, Problem::TooLarge)),
            Ok(read) => Ok(read < count),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                let encoding = self.decoded.encoding().name();
                Err((
                    end,
                    Problem::Malformed(format!(
                        "bytes from here on are not valid {encoding}; the XML declaration must name the file's encoding"
                    )),
                ))
            }
            Err(error) => Err((end, Problem::Malformed(error.to_string()))),
        }
    }

    /// The encoding must be set before anything after the declaration is decoded.
    fn declaration(&mut self) -> Result<(), Fault> {
        while !self.rest.ends_with(b">") && self.rest.len() < 200 && !self.decode(1)? {}
        if let Ok(Event::Decl(declaration)) = Reader::from_reader(&self.rest[..]).read_event()
            && let Some(Ok(name)) = declaration.encoding()
        {
            let unknown =
                || (self.offset, Problem::Malformed(format!("unknown encoding `{name}`")));
            // This much was read as ASCII, so a file that claims UTF-16 here is not.
            self.decoded.set_encoding(declaration.encoder().ok_or_else(unknown)?.output_encoding());
        }
        Ok(())
    }

    fn batch(&mut self) -> Batch {
        let mut batch =
            Batch { offset: self.offset, tokens: Vec::with_capacity(1024), ..Batch::default() };
        batch.fault = self.fill(&mut batch).err();
        self.is_done |= batch.fault.is_some();
        batch
    }

    /// Takes the text up to its last `<`. If that lies inside a comment or the like, the next batch gets twice as much.
    fn fill(&mut self, batch: &mut Batch) -> Result<(), Fault> {
        let ending = self.decode(BATCH_BYTES.max(self.rest.len()));
        self.is_done = matches!(ending, Ok(true));
        let cut = if self.is_done {
            self.rest.len()
        } else {
            memchr::memrchr(b'<', &self.rest).unwrap_or(0)
        };
        let later = self.rest.split_off(cut);
        batch.text = String::from_utf8(std::mem::replace(&mut self.rest, later))
            .map_err(|error| (self.offset, Problem::Malformed(error.to_string())))?;
        let used = self
            .cut(&batch.text, &mut batch.tokens)
            .map_err(|(at, problem)| (self.offset + at as u32, problem))?;
        self.rest.splice(..0, batch.text[used..].bytes());
        self.offset += used as u32;
        if ending? && !self.open.starts.is_empty() {
            return Err((
                self.offset,
                Problem::Malformed(
                    "the file is truncated: it ends before its elements are closed".into(),
                ),
            ));
        }
        Ok(())
    }

    /// Returns how much of the text makes whole tokens.
    fn cut(
        &mut self,
        text: &str,
        tokens: &mut Vec<(Token, u32, u32)>,
    ) -> Result<usize, (usize, Problem)> {
        let (mut reader, OpenElements { names, starts }) = (Reader::from_str(text), &mut self.open);
        let config = reader.config_mut();
        (
            config.allow_dangling_amp,
            config.allow_unmatched_ends,
            config.check_end_names,
            config.trim_text_start,
        ) = (true, true, false, true);
        let malformed = |error: Error| Problem::Malformed(format!("the XML is malformed: {error}"));
        loop {
            let before = reader.buffer_position() as usize;
            let event = match reader.read_event() {
                Ok(event) => event,
                Err(Error::Syntax(_))
                    if !self.is_done && reader.buffer_position() as usize >= text.len() =>
                {
                    return Ok(before);
                }
                Err(Error::Syntax(error)) => {
                    return Err((
                        reader.error_position() as usize,
                        Problem::Malformed(format!("the XML is truncated or malformed: {error}")),
                    ));
                }
                Err(error) => return Err((reader.error_position() as usize, malformed(error))),
            };
            // Space between tags means nothing, but space inside interrupted text does.
            reader.config_mut().trim_text_start = !matches!(
                event,
                Event::GeneralRef(_) | Event::CData(_) | Event::Comment(_) | Event::PI(_)
            );
            let (token, piece): (_, &str) = match &event {
                Event::Start(tag) | Event::Empty(tag) => {
                    let (name, is_empty) =
                        (tag.name().into_inner(), matches!(event, Event::Empty(_)));
                    if starts.len() == MAX_XML_DEPTH {
                        return Err((offset_in(text, tag) - 1, Problem::TooDeep(MAX_XML_DEPTH)));
                    } else if !is_empty {
                        starts.push(names.len());
                        names.push_str(name);
                    }
                    (Token::Open { name_length: name.len() as u32, is_empty }, tag)
                }
                Event::End(tag) => {
                    let (found, start) = (tag.name().into_inner(), starts.pop());
                    let error = match start.map(|start| &names[start..]) {
                        Some(expected) => {
                            (expected != found).then(|| IllFormedError::MismatchedEndTag {
                                expected: expected.into(),
                                found: found.into(),
                            })
                        }
                        None => Some(IllFormedError::UnmatchedEndTag(found.into())),
                    };
                    error.map_or(Ok(()), |error| {
                        Err((offset_in(text, found) - 2, malformed(error.into())))
                    })?;
                    names.truncate(start.unwrap_or(0));
                    (Token::Close, &text[..0])
                }
                Event::Text(piece) => (Token::Text, piece),
                Event::CData(piece) => (Token::Verbatim, piece),
                Event::GeneralRef(piece) => (Token::Entity, piece),
                Event::Comment(piece) if starts.is_empty() => (Token::Comment, piece),
                Event::DocType(piece) => (Token::DocType, piece),
                Event::Comment(_) | Event::Decl(_) | Event::PI(_) => continue,
                Event::Eof => return Ok(text.len()),
            };
            tokens.push((token, offset_in(text, piece) as u32, piece.len() as u32));
        }
    }
}
