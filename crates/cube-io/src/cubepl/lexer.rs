//! The words, symbols and literals of a formula, taken as the parser asks for them.

use super::formula_error;
use crate::{Error, Result};

pub struct Lexer<'a> {
    all: &'a str,
    rest: &'a str,
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl<'a> Lexer<'a> {
    pub fn new(all: &'a str) -> Self {
        let mut lexer = Self { all, rest: all };
        lexer.advance(0);
        lexer
    }

    /// Moves past `len` bytes, and the blanks and comments after them.
    fn advance(&mut self, len: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(len);
        self.rest = rest.trim_start();
        while self.rest.starts_with("//") {
            let (_, next) = self.rest.split_once('\n').unwrap_or_default();
            self.rest = next.trim_start();
        }
        taken
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn sees(&self, symbol: &str) -> bool {
        self.rest.starts_with(symbol)
    }

    /// Takes a symbol, or a word that does not go on.
    pub fn take(&mut self, token: &str) -> bool {
        let goes_on = |after: &str| {
            token.ends_with(is_word_character) && after.starts_with(is_word_character)
        };
        let found = self.sees(token) && !goes_on(&self.rest[token.len()..]);
        if found {
            self.advance(token.len());
        }
        found
    }

    /// Takes the first of some tokens that is there, and gives its meaning.
    pub fn take_any<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        let found = choices.iter().find(|(token, _)| self.take(token));
        found.map(|&(_, meaning)| meaning)
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.take(token) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{token}`")))
        }
    }

    pub fn expected(&self, what: &str) -> Error {
        let before = &self.all[..self.all.len() - self.rest.len()];
        let line = before.matches('\n').count() + 1;
        let found = match self.rest.split('\n').next().unwrap_or_default() {
            "" => "the end".into(),
            text => format!("`{text:.24}`"),
        };
        formula_error(format_args!(
            "line {line} of the formula: expected {what} but found {found}"
        ))
    }

    /// The name of a variable or a metric.
    pub fn name(&mut self) -> Result<&'a str> {
        let is_part = |character| is_word_character(character) || ":-#.=".contains(character);
        match self.rest.len() - self.rest.trim_start_matches(is_part).len() {
            0 => Err(self.expected("a name")),
            len => Ok(self.advance(len)),
        }
    }

    pub fn number(&mut self) -> Option<f64> {
        let is_digit = |c: char| c.is_ascii_digit() || c == '.';
        let digits = |text: &str| text.len() - text.trim_start_matches(is_digit).len();
        let mut len = digits(self.rest);
        if let Some(exponent) = self.rest[len..].strip_prefix(['e', 'E']) {
            let unsigned = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
            if digits(unsigned) > 0 {
                len = self.rest.len() - unsigned.len() + digits(unsigned);
            }
        }
        let number = self.rest[..len].parse().ok()?;
        self.advance(len);
        Some(number)
    }

    /// The text between `open` and `close`, as it is. A backslash protects the next character.
    pub fn delimited(&mut self, open: &str, close: &str) -> Result<&'a str> {
        let Some(inside) = self.rest.strip_prefix(open) else {
            return Err(self.expected(&format!("`{open}`")));
        };
        let mut characters = inside.char_indices();
        while let Some((at, character)) = characters.next() {
            if character == '\\' {
                characters.next();
            } else if inside[at..].starts_with(close) {
                self.advance(open.len() + at + close.len());
                return Ok(&inside[..at]);
            }
        }
        Err(self.expected(&format!("a closing `{close}`")))
    }

    pub fn string(&mut self) -> Result<String> {
        let text = self.delimited("\"", "\"")?.replace("\\\"", "\"");
        Ok(text.replace("\\t", "\t").replace("\\n", "\n"))
    }
}
