//! Paragraphs, and how much room they take. A deck cannot be reflowed by its reader, so the text is
//! measured here.

use super::shape::{ACCENT, FAINT, Frame, emu};
use crate::document::Document;
use crate::figure::Escaped;
use crate::figure::measure::width;
use crate::render::{Span, spans};
use crate::text::{region_name, terminal_safe};

/// The height of a line over the size of its type.
pub(super) const LEADING: f64 = 1.2;
/// Of each level of a list, and the gap before a paragraph, as in the master.
const INDENT: f64 = 18.0;
const GAP: f64 = 7.0;
const LONGEST_NAME: usize = 56;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Style {
    pub is_bold: bool,
    pub is_italic: bool,
    /// As a name from the program or a heading is.
    pub is_accented: bool,
    pub is_faint: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Bullet {
    #[default]
    None,
    Dot,
    /// With the number that its list starts at.
    Number(u64),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Paragraph {
    pub runs: Vec<(String, Style)>,
    pub bullet: Bullet,
    pub level: usize,
}

impl Style {
    pub const BOLD: Self = Self {
        is_bold: true,
        is_italic: false,
        is_accented: false,
        is_faint: false,
    };
    pub const HEADING: Self = Self {
        is_accented: true,
        ..Self::BOLD
    };
    pub const FAINT: Self = Self {
        is_bold: false,
        is_faint: true,
        ..Self::BOLD
    };

    fn xml(self, size: Option<f64>) -> String {
        let size = size.map_or(String::new(), |it| {
            format!(r#" sz="{}""#, (it * 100.0).round())
        });
        let bold = if self.is_bold { r#" b="1""# } else { "" };
        let italic = if self.is_italic { r#" i="1""# } else { "" };
        let color = match self {
            Self {
                is_accented: true, ..
            } => ACCENT,
            Self { is_faint: true, .. } => FAINT,
            _ => "",
        };
        format!(r#" lang="en-GB"{size}{bold}{italic}>{color}"#)
    }
}

impl Paragraph {
    pub fn new(text: &str, style: Style) -> Self {
        let mut paragraph = Self::default();
        paragraph.push(text, style);
        paragraph
    }

    /// A sentence of `document`, with its names set apart.
    pub fn sentence(document: &Document, text: &str) -> Self {
        let (mut paragraph, plain) = (Self::default(), Style::default());
        for span in spans(document, text) {
            match span {
                Span::Text(text) => paragraph.push(text, plain),
                Span::Name(name) => {
                    let style = Style {
                        is_accented: true,
                        ..plain
                    };
                    paragraph.push(&region_name(&name, LONGEST_NAME), style);
                }
            }
        }
        paragraph
    }

    pub fn bulleted(self) -> Self {
        Self {
            bullet: Bullet::Dot,
            ..self
        }
    }

    pub fn push(&mut self, text: &str, style: Style) {
        let text = terminal_safe(text).replace(['\u{2028}', '\u{2029}'], " ");
        match self.runs.last_mut() {
            Some((last, same)) if *same == style => *last += &text,
            _ if text.is_empty() => {}
            _ => self.runs.push((text, style)),
        }
    }

    pub fn is_heading(&self) -> bool {
        matches!(self.runs[..], [(_, Style::HEADING)])
    }

    pub fn text(&self) -> String {
        self.runs.iter().map(|run| run.0.as_str()).collect()
    }

    fn margin(&self) -> f64 {
        match self.bullet {
            Bullet::None => INDENT * self.level as f64,
            Bullet::Dot => INDENT * (self.level + 1) as f64,
            Bullet::Number(_) => INDENT * (self.level as f64 + 1.5),
        }
    }

    /// Where each line ends in its text. A word that is longer than a line is broken.
    fn breaks(&self, room: f64, size: f64, is_bold: bool) -> Vec<usize> {
        let room = (room - self.margin()) / size;
        let (mut ends, mut at, mut used) = (Vec::new(), 0, 0.0);
        // Where the last word starts, and the width before it.
        let mut word = None;
        for (text, style) in &self.runs {
            for c in text.chars() {
                let own = width(c.encode_utf8(&mut [0; 4]), is_bold || style.is_bold);
                if c != ' ' && used > 0.0 && used + own > room {
                    let (end, before) = word.take().unwrap_or((at, used));
                    ends.push(end);
                    used -= before;
                }
                (at, used) = (at + c.len_utf8(), used + own);
                word = if c == ' ' { Some((at, used)) } else { word };
            }
        }
        ends.push(at);
        ends
    }

    pub fn lines(&self, room: f64, size: f64, is_bold: bool) -> usize {
        self.breaks(room, size, is_bold).len()
    }

    /// Takes off all beyond `lines` lines, if there is more.
    pub fn split_off(&mut self, lines: usize, room: f64, size: f64, is_bold: bool) -> Option<Self> {
        let breaks = self.breaks(room, size, is_bold);
        let mut left = *breaks
            .get(lines.max(1) - 1)
            .filter(|_| breaks.len() > lines.max(1))?;
        let mut rest = Self {
            level: self.level,
            ..Self::default()
        };
        for (text, style) in &mut self.runs {
            let kept = left.min(text.len());
            rest.push(&text.split_off(kept), *style);
            left -= kept;
        }
        self.runs.retain(|run| !run.0.is_empty());
        Some(rest)
    }

    /// Cuts it to `lines` lines and an ellipsis, and says whether there was more.
    pub fn cut(&mut self, lines: usize, room: f64, size: f64, is_bold: bool) -> bool {
        if self.lines(room, size, is_bold) <= lines {
            return false;
        }
        self.split_off(lines, room - size, size, is_bold);
        if let Some((text, _)) = self.runs.last_mut() {
            *text = format!("{}\u{2026}", text.trim_end());
        }
        true
    }

    /// The paragraph with its `properties`, in type of the inherited size unless one is given.
    pub fn xml(&self, properties: &str, size: Option<f64>) -> String {
        let mut xml = format!("<a:p>{properties}");
        for (text, style) in &self.runs {
            // PowerPoint reads `_x000A_` as a character, but not across runs.
            let mut rest = text.as_str();
            while !rest.is_empty() {
                let is_escape = |&at: &usize| rest.as_bytes().get(at + 6) == Some(&b'_');
                let escape = rest.match_indices("_x").map(|it| it.0).find(is_escape);
                let (run, after) = rest.split_at(escape.map_or(rest.len(), |at| at + 1));
                xml += &format!(
                    "<a:r><a:rPr{}</a:rPr><a:t>{}</a:t></a:r>",
                    style.xml(size),
                    Escaped(run)
                );
                rest = after;
            }
        }
        if self.runs.is_empty() {
            xml += &format!("<a:endParaRPr{}</a:endParaRPr>", Style::default().xml(size));
        }
        xml + "</a:p>"
    }

    /// Its properties in a body whose paragraphs have dots.
    fn in_a_list(&self) -> String {
        let (level, margin) = (self.level, emu(self.margin()));
        match self.bullet {
            Bullet::Dot => format!(r#"<a:pPr lvl="{level}"/>"#),
            Bullet::None => {
                format!(r#"<a:pPr marL="{margin}" lvl="{level}" indent="0"><a:buNone/></a:pPr>"#)
            }
            Bullet::Number(start) => format!(
                r#"<a:pPr marL="{margin}" lvl="{level}" indent="{}"><a:buFont typeface="+mj-lt"/><a:buAutoNum type="arabicPeriod" startAt="{}"/></a:pPr>"#,
                emu(-1.5 * INDENT),
                start.clamp(1, 32_767)
            ),
        }
    }
}

/// The room for text in a placeholder, and the type that it is set in.
#[derive(Clone, Copy)]
pub(super) struct TextBox {
    pub frame: Frame,
    /// The placeholder's own size, and the least that is still read from the back of a room.
    pub sizes: (f64, f64),
    pub is_bold: bool,
    /// Whether its paragraphs have dots unless they say otherwise.
    pub is_a_list: bool,
}

impl TextBox {
    pub fn height(&self, paragraphs: &[Paragraph], size: f64) -> f64 {
        let lines = |it: &Paragraph| it.lines(self.frame.width, size, self.is_bold) as f64;
        paragraphs
            .iter()
            .map(|it| lines(it) * LEADING * size + GAP)
            .sum::<f64>()
            - GAP
    }

    pub fn holds(&self, paragraphs: &[Paragraph], size: f64) -> bool {
        self.height(paragraphs, size) <= self.frame.height
    }

    /// The largest type in which these fit, or else the smallest.
    pub fn size_for(&self, paragraphs: &[Paragraph]) -> f64 {
        let (mut size, least) = self.sizes;
        while size > least && !self.holds(paragraphs, size) {
            size -= 1.0;
        }
        size
    }

    /// The lines of one paragraph that it has room for.
    pub fn lines(&self, size: f64) -> usize {
        (self.frame.height / (size * LEADING)) as usize
    }

    /// The content of a text body, in the largest type up to `largest` that fits. What does not fit the smallest
    /// goes to `left_out`.
    pub fn fill(
        &self,
        paragraphs: &[Paragraph],
        largest: f64,
        left_out: &mut Vec<String>,
    ) -> String {
        let (usual, least) = self.sizes;
        let mut paragraphs = paragraphs.to_vec();
        // The first paragraph after a heading is cut rather than left out.
        let kept = 1 + usize::from(paragraphs.first().is_some_and(Paragraph::is_heading));
        let fitting =
            (kept..=paragraphs.len()).take_while(|&it| self.holds(&paragraphs[..it], least));
        let fitting = fitting.last().unwrap_or(kept).min(paragraphs.len());
        left_out.extend(paragraphs.drain(fitting..).map(|it| it.text()));
        if !self.holds(&paragraphs, least) {
            let lines = self.lines(least).saturating_sub(2 * (kept - 1));
            for paragraph in &mut paragraphs {
                let whole = paragraph.text();
                let is_cut = paragraph.cut(lines, self.frame.width, least, self.is_bold);
                left_out.extend(is_cut.then_some(whole));
            }
        }
        let size = self.size_for(&paragraphs).min(largest);
        let xml = |it: &Paragraph| {
            let properties = if self.is_a_list {
                it.in_a_list()
            } else {
                String::new()
            };
            it.xml(&properties, Some(size).filter(|&it| it != usual))
        };
        format!(
            "<a:bodyPr/><a:lstStyle/>{}",
            String::from_iter(paragraphs.iter().map(xml))
        )
    }
}
