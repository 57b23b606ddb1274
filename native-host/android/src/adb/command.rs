//! A line for the device's shell. Only text from this crate's source can be in it unquoted.

#[derive(Clone, Debug)]
pub struct Command {
    line: String,
    /// No shell can take a NUL, and dropping it would change the text.
    has_nul: bool,
}

impl Command {
    pub fn new(start: &'static str) -> Self {
        Self { line: start.into(), has_nul: false }
    }

    /// Adds shell syntax.
    pub fn then(mut self, syntax: &'static str) -> Self {
        self.line.extend([" ", syntax]);
        self
    }

    /// Adds one word, whatever it holds.
    pub fn arg(mut self, word: impl ToString) -> Self {
        match shlex::try_quote(&word.to_string()) {
            Ok(quoted) => self.line.extend([" ", &quoted]),
            Err(_) => self.has_nul = true,
        }
        self
    }

    pub fn args(self, words: impl IntoIterator<Item = impl ToString>) -> Self {
        words.into_iter().fold(self, Self::arg)
    }

    pub fn line(&self) -> Option<&str> {
        (!self.has_nul).then_some(&self.line)
    }
}
