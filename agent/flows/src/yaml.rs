//! YAML as a tree with lines. Every scalar stays as it was typed, so `007` and `no` are text.

use std::ops::Range;

use saphyr_parser::{Event, Parser, ScalarStyle, Span};
use tabclaw_protocol::text::{cited, nearest};

const MAX_DEPTH: usize = 8;

/// A line, and what is wrong there.
pub type Parsed<T> = Result<T, (usize, String)>;

#[derive(Debug)]
pub struct Node {
    pub lines: Range<usize>,
    pub kind: Kind,
}

#[derive(Debug)]
pub enum Kind {
    Nothing,
    Text(String),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

/// The documents that are not empty.
pub fn documents(text: &str) -> Parsed<Vec<Node>> {
    let (mut events, mut found) = (Parser::new_from_str(text), Vec::new());
    let mut next = || match events.next() {
        Some(Ok(event)) => Ok(event),
        Some(Err(error)) => Err((error.marker().line(), format!("this is not YAML: {}", error.info()))),
        None => Ok((Event::StreamEnd, Span::default())),
    };
    loop {
        match next()? {
            (Event::StreamEnd, _) => return Ok(found),
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd | Event::Nothing, _) => {}
            start => found.extend(Some(node(start, &mut next, 0)?).filter(|it| !matches!(it.kind, Kind::Nothing))),
        }
    }
}

type Marked<'a> = (Event<'a>, Span);

fn node<'a>((event, span): Marked<'a>, next: &mut impl FnMut() -> Parsed<Marked<'a>>, depth: usize) -> Parsed<Node> {
    let line = span.start.line();
    let is_list = match event {
        Event::Scalar(text, ScalarStyle::Plain, ..) if matches!(&*text, "" | "~") => {
            return Ok(Node { lines: line..line, kind: Kind::Nothing });
        }
        Event::Scalar(text, style, ..) => {
            // A block ends where the next line's first word starts.
            let is_block = matches!(style, ScalarStyle::Literal | ScalarStyle::Folded);
            return Ok(Node { lines: line..span.end.line() + usize::from(!is_block), kind: Kind::Text(text.into()) });
        }
        _ if depth >= MAX_DEPTH => return Err((line, format!("this is nested over {MAX_DEPTH} deep"))),
        Event::SequenceStart(..) => true,
        Event::MappingStart(..) => false,
        _ => return Err((line, "a flow has no aliases; put text that starts with * in quotes".into())),
    };
    let (mut items, mut end) = (Vec::new(), line);
    loop {
        match next()? {
            (Event::SequenceEnd | Event::MappingEnd, closing) => {
                // Only a bracket takes room.
                end = end.max(if closing.is_empty() { 0 } else { closing.start.line() + 1 });
                break;
            }
            start => items.push(node(start, next, depth + 1)?),
        }
        end = items.last().filter(|it| !it.lines.is_empty()).map_or(end, |it| it.lines.end);
    }
    let mut items = items.into_iter();
    let kind = match is_list {
        true => Kind::List(items.collect()),
        false => Kind::Map(std::iter::from_fn(|| items.next().zip(items.next())).collect()),
    };
    Ok(Node { lines: line..end, kind })
}

impl Node {
    pub fn wrong<T>(&self, what: impl Into<String>) -> Parsed<T> {
        Err((self.lines.start, what.into()))
    }

    /// `whose` is the key that it is the value of.
    pub fn text(&self, whose: &str) -> Parsed<String> {
        match &self.kind {
            Kind::Text(text) => Ok(text.clone()),
            Kind::Nothing => self.wrong(format!("{whose} needs a value; put one that starts with # in quotes")),
            _ => {
                self.wrong(format!("{whose} takes text; put text that starts with {{ or [, or holds \": \", in quotes"))
            }
        }
    }

    /// The one of `known` that it spells, in any letter case.
    pub fn word(&self, what: &str, known: &[&'static str]) -> Parsed<&'static str> {
        let given = self.text(&format!("a {what}"))?;
        let bare = given.trim().replace(['_', '-'], "");
        known.iter().copied().find(|word| word.eq_ignore_ascii_case(&bare)).map_or_else(
            || {
                let help = nearest(&given, known.iter().copied()).map(|meant| format!("The nearest is {meant}"));
                let help = help.unwrap_or_else(|| format!("There are {}", known.join(", ")));
                self.wrong(format!("there is no {what} {}. {help}", cited(&given)))
            },
            Ok,
        )
    }

    pub fn pairs(&self, whose: &str) -> Parsed<&[(Node, Node)]> {
        match &self.kind {
            Kind::Map(pairs) => Ok(pairs),
            _ => self.wrong(format!("{whose} takes `key: value` pairs")),
        }
    }

    /// Its values by key, of which each must be known and stand once.
    pub fn fields(&self, whose: &str, known: &[&'static str]) -> Parsed<Fields<'_>> {
        let mut fields = Fields(Vec::new());
        for (key, value) in self.pairs(whose)? {
            let word = key.word("key", known)?;
            if fields.get(word).is_some() {
                return key.wrong(format!("{word} is given twice"));
            }
            fields.0.push((word, value));
        }
        Ok(fields)
    }
}

pub struct Fields<'a>(Vec<(&'static str, &'a Node)>);

impl<'a> Fields<'a> {
    pub fn get(&self, key: &str) -> Option<&'a Node> {
        self.0.iter().find(|(word, _)| *word == key).map(|(_, value)| *value)
    }

    /// Empty if it is not given.
    pub fn text(&self, key: &str) -> Parsed<String> {
        self.get(key).map_or(Ok(String::new()), |value| value.text(key))
    }
}
