//! XML in the one spelling that CubeLib's scanner takes.

use std::borrow::Cow;
use std::fmt::Display;

use quick_xml::Writer;
use quick_xml::escape::escape;
use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesDecl, BytesEnd, BytesStart, BytesText, Event};

use crate::Attributes;
use crate::format::CONTROL_PICTURES;
use crate::model::{Id, Tree};

/// Tags are not indented, so that the size does not grow with the square of a tree's depth.
pub struct Xml {
    /// What has been written.
    pub bytes: Vec<u8>,
    started: BytesStart<'static>,
}

impl Xml {
    pub fn new() -> Self {
        let mut bytes = Vec::new();
        let declaration = BytesDecl::new("1.0", Some("UTF-8"), None);
        write_line(&mut bytes, [Event::Decl(declaration)]);
        let started = BytesStart::new("");
        Self { bytes, started }
    }

    /// Starts a tag, which one of the `end` methods completes.
    pub fn start(&mut self, name: &str) -> &mut Self {
        self.started.clear_attributes().set_name(name);
        self
    }

    pub fn attribute(&mut self, key: &str, value: &str) -> &mut Self {
        let mut escaped = Attribute::from((key, value));
        escaped.value = with_legal_characters(escaped.value);
        self.started.push_attribute(escaped);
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
        write_line(&mut self.bytes, [Event::Start(self.started.borrow())]);
    }

    pub fn end_empty(&mut self) {
        write_line(&mut self.bytes, [Event::Empty(self.started.borrow())]);
    }

    /// Completes the started tag, and adds the element's text and its closing tag.
    pub fn end_with_text(&mut self, text: &str) {
        let text = BytesText::from_escaped(with_legal_characters(escape(text)));
        let (start, end) = (self.started.borrow(), self.started.to_end());
        let events = [Event::Start(start), Event::Text(text), Event::End(end)];
        write_line(&mut self.bytes, events);
    }

    pub fn close(&mut self, name: &str) {
        write_line(&mut self.bytes, [Event::End(BytesEnd::new(name))]);
    }

    pub fn element(&mut self, name: &str, text: &str) {
        self.start(name).end_with_text(text);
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
            for name in unclosed.drain(depth..).rev() {
                self.close(name);
            }
            unclosed.push(open(self, node));
        }
        unclosed.into_iter().rev().for_each(|name| self.close(name));
    }
}

fn write_line<'a>(bytes: &mut Vec<u8>, events: impl IntoIterator<Item = Event<'a>>) {
    for event in events {
        // Writing to memory cannot fail.
        _ = Writer::new(&mut *bytes).write_event(event);
    }
    bytes.push(b'\n');
}

/// XML has no way to hold most control characters, so references to their pictures stand for them.
fn with_legal_characters(escaped: Cow<'_, str>) -> Cow<'_, str> {
    let is_illegal = |it| matches!(it, '\0'..'\t' | '\x0b'..' ' | '\u{fffe}' | '\u{ffff}');
    if !escaped.contains(is_illegal) {
        return escaped;
    }
    let legal = |character| match character {
        _ if !is_illegal(character) => character.to_string(),
        '\0'..' ' => format!("&#{};", CONTROL_PICTURES + u32::from(character)),
        _ => char::REPLACEMENT_CHARACTER.to_string(),
    };
    escaped.chars().map(legal).collect()
}
