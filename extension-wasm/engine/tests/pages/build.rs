//! Builds page facts by hand, as the page script would report them.

use tabclaw_engine::facts::{Attributes, Facts, Flags, Node};
use tabclaw_engine::line::{Line, Style};
use tabclaw_engine::outline::outline;

#[derive(Clone)]
pub struct Part {
    node: Node,
    children: Vec<Part>,
}

pub fn text(words: &str) -> Part {
    Part { node: Node { text: words.into(), flags: Flags::ON_SCREEN, ..Node::default() }, children: Vec::new() }
}

/// `spec` is a tag, then attributes as `name=value`, separated by `;`.
pub fn el(spec: &str, children: impl IntoIterator<Item = Part>) -> Part {
    let mut words = spec.split(';');
    let tag = words.next().unwrap();
    let attributes =
        words.map(|word| word.split_once('=').unwrap_or((word, ""))).map(|(name, value)| (name.into(), value.into()));
    let is_inline = ["a", "b", "code", "label", "span", "svg", "title"].contains(&tag);
    let node = Node {
        tag: tag.into(),
        flags: if is_inline { Flags::ON_SCREEN } else { Flags::ON_SCREEN | Flags::BLOCK },
        rect: Some([0.0, 0.0, 50.0, 20.0].into()),
        attributes: Some(Attributes(attributes.collect())),
        ..Node::default()
    };
    Part { node, children: children.into_iter().collect() }
}

/// An element that holds only text.
pub fn says(spec: &str, words: &str) -> Part {
    el(spec, [text(words)])
}

impl Part {
    pub fn flagged(mut self, flags: Flags) -> Self {
        self.node.flags |= flags;
        self
    }

    pub fn id(mut self, id: u32) -> Self {
        self.node.id = id;
        self
    }

    /// Moves it and all in it to this height; the viewport ends at 720.
    pub fn at(mut self, y: f64) -> Self {
        self.node.rect.iter_mut().for_each(|rect| rect.y = y);
        self.node.flags.set(Flags::ON_SCREEN, (0.0..720.0).contains(&y));
        self.children = self.children.into_iter().map(|child| child.at(y)).collect();
        self
    }

    fn add_to(self, nodes: &mut Vec<Node>, parent: i32) {
        let at = nodes.len();
        let id = if self.node.id == 0 { 10_000 + at as u32 } else { self.node.id };
        nodes.push(Node { parent, id, ..self.node });
        self.children.into_iter().for_each(|child| child.add_to(nodes, at as i32));
    }
}

/// A page of these parts, with the labels and the like that its names quote.
pub fn page_quoting(parts: impl IntoIterator<Item = Part>, quotes: impl IntoIterator<Item = Part>) -> Facts {
    let mut nodes = Vec::new();
    el("body", parts).add_to(&mut nodes, -1);
    let read = nodes.len();
    quotes.into_iter().for_each(|quote| quote.add_to(&mut nodes, -1));
    Facts { nodes, read, viewport: [1280.0, 720.0].into(), height: 720.0, ..Facts::default() }
}

pub fn page(parts: impl IntoIterator<Item = Part>) -> Facts {
    page_quoting(parts, [])
}

pub fn lines(parts: impl IntoIterator<Item = Part>) -> Vec<Line> {
    outline(&page(parts))
}

pub fn written(lines: &[Line]) -> Vec<String> {
    lines.iter().map(|line| " ".repeat(line.depth) + &line.body(Style::default())).collect()
}

/// A seeded generator, so that a failure repeats.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    pub fn pick<T: Copy>(&mut self, from: &[T]) -> T {
        from[self.below(from.len())]
    }
}
