//! XML in the one spelling that CubeLib's scanner takes.

use std::fmt::{Display, Write};

use crate::Attributes;
use crate::format::CONTROL_PICTURES;
use crate::model::{Id, Tree};

/// Tags are not indented, so that the size does not grow with the square of a tree's depth.
#[derive(Default)]
pub struct Xml(pub String);

impl Xml {
    /// Starts a tag, which [`end`](Self::end) or [`end_empty`](Self::end_empty) completes.
    pub fn start(&mut self, name: &str) -> &mut Self {
        self.0.extend(["<", name]);
        self
    }

    pub fn attribute(&mut self, key: &str, value: &str) -> &mut Self {
        self.0.extend([" ", key, "=\""]);
        self.escaped(value, true);
        self.0.push('"');
        self
    }

    pub fn attribute_if(&mut self, wanted: bool, key: &str, value: &str) -> &mut Self {
        if wanted {
            self.attribute(key, value)
        } else {
            self
        }
    }

    pub fn number(&mut self, key: &str, value: impl Display) -> &mut Self {
        self.attribute(key, &value.to_string())
    }

    pub fn end(&mut self) {
        self.0.push_str(">\n");
    }

    pub fn end_empty(&mut self) {
        self.0.push_str("/>\n");
    }

    /// Completes the started tag of the element `name` with its text and its closing tag.
    pub fn end_with_text(&mut self, name: &str, text: &str) {
        self.0.push('>');
        self.escaped(text, false);
        self.close(name);
    }

    pub fn close(&mut self, name: &str) {
        self.0.extend(["</", name, ">\n"]);
    }

    pub fn element(&mut self, name: &str, text: &str) {
        self.start(name).end_with_text(name, text);
    }

    pub fn element_if(&mut self, wanted: bool, name: &str, text: &str) {
        if wanted {
            self.element(name, text);
        }
    }

    pub fn attributes(&mut self, attributes: &Attributes) {
        for (key, value) in attributes {
            self.start("attr")
                .attribute("key", key)
                .attribute("value", value)
                .end_empty();
        }
    }

    /// Nests the nodes of a tree. `open` writes a node up to its children and returns its tag.
    pub fn tree<I: Id>(
        &mut self,
        tree: &Tree<I>,
        mut open: impl FnMut(&mut Self, I) -> &'static str,
    ) {
        let mut unclosed = Vec::new();
        for (node, depth) in tree.descend(tree.roots()) {
            unclosed
                .drain(depth..)
                .rev()
                .for_each(|name| self.close(name));
            unclosed.push(open(self, node));
        }
        unclosed.into_iter().rev().for_each(|name| self.close(name));
    }

    fn escaped(&mut self, text: &str, in_attribute: bool) {
        for character in text.chars() {
            match character {
                '&' => self.0.push_str("&amp;"),
                '<' => self.0.push_str("&lt;"),
                '>' => self.0.push_str("&gt;"),
                '"' => self.0.push_str("&quot;"),
                '\'' => self.0.push_str("&apos;"),
                '\t' | '\n' if !in_attribute => self.0.push(character),
                // Writing to a string cannot fail.
                '\t' | '\n' | '\r' => _ = write!(self.0, "&#{};", u32::from(character)),
                '\0'..' ' => _ = write!(self.0, "&#{};", CONTROL_PICTURES + u32::from(character)),
                '\u{fffe}' | '\u{ffff}' => self.0.push(char::REPLACEMENT_CHARACTER),
                _ => self.0.push(character),
            }
        }
    }
}
