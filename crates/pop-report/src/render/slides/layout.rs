//! The master and its layouts. A slide's text takes its place, type and colours from these, so that
//! another theme changes them.

use super::shape::{ACCENT, FAINT, Frame, PANEL, PAPER, RECTANGLE, Shapes, insets, tint};
use super::text::TextBox;

pub(super) const SLIDE: Frame = Frame::new(0.0, 0.0, 960.0, 540.0);
pub(super) const TILES: Frame = across(116.0, 84.0);
pub(super) const GAP: f64 = 24.0;
const WHOLE: Frame = across(116.0, 380.0);
const ABOVE_PANEL: Frame = across(116.0, 290.0);
const BELOW_TILES: Frame = across(220.0, 276.0);

/// Between the margins of the slide.
const fn across(top: f64, height: f64) -> Frame {
    Frame::new(48.0, top, 864.0, height)
}

/// A placeholder.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub name: &'static str,
    /// The attributes by which a slide's shape finds it.
    pub kind: &'static str,
    pub frame: Frame,
    pub margins: (f64, f64),
    sizes: (f64, f64),
    anchor: &'static str,
    fill: &'static str,
    /// How its type differs from the master's: attributes and a colour.
    font: (&'static str, &'static str),
    /// The same for its paragraphs: attributes and elements.
    paragraphs: (&'static str, &'static str),
}

const BOLD: &str = r#" b="1""#;
const NO_DOTS: (&str, &str) = (r#" marL="0" indent="0""#, "<a:buNone/>");

const CONTENT: Slot = Slot {
    name: "Content",
    kind: r#"idx="1""#,
    frame: WHOLE,
    margins: (0.0, 0.0),
    sizes: (18.0, 14.0),
    anchor: "t",
    fill: "",
    font: ("", ""),
    paragraphs: ("", ""),
};
const SECOND: Slot = Slot {
    name: "Second content",
    kind: r#"idx="2""#,
    ..CONTENT
};
pub(super) const TITLE: Slot = Slot {
    name: "Title",
    kind: r#"type="title""#,
    frame: across(46.0, 58.0),
    sizes: (22.0, 20.0),
    font: (BOLD, ""),
    ..CONTENT
};
pub(super) const SECTION: Slot = Slot {
    name: "Section",
    kind: r#"type="body" sz="quarter" idx="13""#,
    frame: across(24.0, 18.0),
    sizes: (13.0, 12.0),
    font: (BOLD, ACCENT),
    paragraphs: NO_DOTS,
    ..CONTENT
};
pub(super) const FOOTER: Slot = Slot {
    name: "Footer",
    kind: r#"type="ftr" sz="quarter" idx="11""#,
    frame: Frame::new(48.0, 508.0, 760.0, 18.0),
    sizes: (12.0, 12.0),
    font: ("", FAINT),
    ..CONTENT
};
pub(super) const NUMBER: Slot = Slot {
    name: "Slide number",
    kind: r#"type="sldNum" sz="quarter" idx="12""#,
    frame: Frame::new(832.0, 508.0, 80.0, 18.0),
    paragraphs: (r#" algn="r""#, ""),
    ..FOOTER
};
pub(super) const COVER_TITLE: Slot = Slot {
    kind: r#"type="ctrTitle""#,
    frame: across(72.0, 150.0),
    margins: (0.0, 6.0),
    sizes: (42.0, 26.0),
    anchor: "b",
    font: (BOLD, PAPER),
    ..TITLE
};
pub(super) const SUBTITLE: Slot = Slot {
    name: "Subtitle",
    kind: r#"type="subTitle" idx="1""#,
    frame: across(238.0, 120.0),
    sizes: (20.0, 16.0),
    font: ("", PAPER),
    paragraphs: NO_DOTS,
    ..CONTENT
};
const PANEL_BELOW: Slot = Slot {
    name: "Remarks",
    kind: r#"type="body" sz="quarter" idx="14""#,
    frame: across(418.0, 78.0),
    margins: (16.0, 5.0),
    sizes: (16.0, 14.0),
    anchor: "ctr",
    fill: PANEL,
    paragraphs: NO_DOTS,
    ..CONTENT
};
const PANEL_BESIDE: Slot = Slot {
    frame: Frame::new(656.0, WHOLE.y, 256.0, WHOLE.height),
    margins: (16.0, 14.0),
    anchor: "t",

    ..PANEL_BELOW
};

impl Slot {
    const fn at(self, frame: Frame) -> Self {
        Self { frame, ..self }
    }

    pub fn text_box(&self) -> TextBox {
        TextBox {
            frame: self.frame.inside(self.margins),
            sizes: self.sizes,
            is_bold: self.font.0 == BOLD,
            is_a_list: [CONTENT.kind, SECOND.kind].contains(&self.kind),
        }
    }

    /// Adds it to a layout or the master.
    fn define(&self, shapes: &mut Shapes) {
        let Self {
            name,
            frame,
            anchor,
            fill,
            font,
            paragraphs,
            ..
        } = self;
        let content = match self.kind == NUMBER.kind {
            true => number("\u{2039}#\u{203a}"),
            false => format!(r#"<a:p><a:r><a:rPr lang="en-GB"/><a:t>{name}</a:t></a:r></a:p>"#),
        };
        let typeface = if *name == TITLE.name { "mj" } else { "mn" };
        let text = format!(
            r#"<a:bodyPr {} anchor="{anchor}"><a:normAutofit/></a:bodyPr><a:lstStyle><a:lvl1pPr{}>{}<a:defRPr sz="{}"{}>{}<a:latin typeface="+{typeface}-lt"/></a:defRPr></a:lvl1pPr></a:lstStyle>{content}"#,
            insets(self.margins),
            paragraphs.0,
            paragraphs.1,
            self.sizes.0 * 100.0,
            font.0,
            font.1
        );
        let looks = format!("<a:xfrm>{frame}</a:xfrm>{RECTANGLE}{fill}");
        shapes.placeholder(name, self.kind, &looks, &text);
    }
}

/// A paragraph with the field of the slide's number.
pub(super) fn number(shown: &str) -> String {
    format!(
        r#"<a:p><a:fld id="{{5C0A7E52-3B1D-4F68-9A47-0D2E6B8C1F93}}" type="slidenum"><a:rPr lang="en-GB"/><a:t>{shown}</a:t></a:fld></a:p>"#
    )
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Layout {
    Cover,
    One,
    Two,
    Beside,
    OneAbove,
    TwoAbove,
    TilesAndOne,
    TilesAndTwo,
}

impl Layout {
    /// In the order of their numbers.
    pub const ALL: [Self; 8] = [
        Self::Cover,
        Self::One,
        Self::Two,
        Self::Beside,
        Self::OneAbove,
        Self::TwoAbove,
        Self::TilesAndOne,
        Self::TilesAndTwo,
    ];

    /// Its name, and the attribute by which another theme finds its own of that kind.
    fn name(self) -> (&'static str, &'static str) {
        let own = r#"userDrawn="1""#;
        match self {
            Self::Cover => ("Title Slide", r#"showMasterSp="0" type="title""#),
            Self::One => ("Title and Content", r#"type="obj""#),
            Self::Two => ("Two Content", r#"type="twoObj""#),
            Self::Beside => ("Content beside Remarks", own),
            Self::OneAbove => ("Content above Remarks", own),
            Self::TwoAbove => ("Two Content above Remarks", own),
            Self::TilesAndOne => ("Numbers above Content", own),
            Self::TilesAndTwo => ("Numbers above Two Content", own),
        }
    }

    /// The places for text, tables and figures.
    pub fn contents(self) -> Vec<Slot> {
        let two = |frame: Frame| {
            vec![
                CONTENT.at(frame.column(0, 2, GAP)),
                SECOND.at(frame.column(1, 2, GAP)),
            ]
        };
        match self {
            Self::Cover => vec![SUBTITLE],
            Self::One => vec![CONTENT],
            Self::Two => two(WHOLE),
            Self::Beside => vec![CONTENT.at(Frame {
                width: PANEL_BESIDE.frame.x - GAP - WHOLE.x,
                ..WHOLE
            })],
            Self::OneAbove => vec![CONTENT.at(ABOVE_PANEL)],
            Self::TwoAbove => two(ABOVE_PANEL),
            Self::TilesAndOne => vec![CONTENT.at(BELOW_TILES)],
            Self::TilesAndTwo => two(BELOW_TILES),
        }
    }

    pub fn panel(self) -> Option<Slot> {
        match self {
            Self::Beside => Some(PANEL_BESIDE),
            Self::OneAbove | Self::TwoAbove => Some(PANEL_BELOW),
            _ => None,
        }
    }

    /// The attributes and the content of its part.
    pub fn xml(self) -> (String, String) {
        let (mut shapes, mut background) = (Shapes::default(), "");
        let around = match self {
            Self::Cover => {
                background = r#"<p:bg><p:bgPr><a:solidFill><a:schemeClr val="tx2"/></a:solidFill><a:effectLst/></p:bgPr></p:bg>"#;
                ornament(&mut shapes);
                vec![COVER_TITLE]
            }
            _ => vec![TITLE, SECTION, FOOTER, NUMBER],
        };
        let slots = around
            .into_iter()
            .chain(self.contents())
            .chain(self.panel());
        slots.for_each(|slot| slot.define(&mut shapes));
        let ((name, kind), tree) = (self.name(), shapes.tree());
        let content = format!(r#"<p:cSld name="{name}">{background}{tree}</p:cSld>{SAME_COLORS}"#);
        (format!(r#" {kind} preserve="1""#), content)
    }
}

pub(super) const SAME_COLORS: &str = "<p:clrMapOvr><a:masterClrMapping/></p:clrMapOvr>";

/// Four ranks that work unevenly and wait for each other.
fn ornament(shapes: &mut Shapes) {
    const WORK: [[f64; 4]; 4] = [
        [0.62, 0.95, 0.7, 0.8],
        [0.95, 0.72, 0.55, 0.68],
        [0.74, 0.58, 0.95, 0.6],
        [0.5, 0.8, 0.76, 0.95],
    ];
    for (row, steps) in WORK.into_iter().enumerate() {
        for (step, work) in steps.into_iter().enumerate() {
            let whole = across(404.0 + 24.0 * row as f64, 14.0).column(step, steps.len(), 6.0);
            let width = whole.width * work;
            let waiting = Frame::new(whole.x + width, whole.y, whole.width - width, whole.height);
            shapes.plain(
                "Ornament",
                Frame { width, ..whole },
                &format!("{RECTANGLE}{ACCENT}"),
                "",
            );
            shapes.plain(
                "Ornament",
                waiting,
                &format!("{RECTANGLE}{}", tint("accent2", 1.0)),
                "",
            );
        }
    }
}

/// The shapes of the master.
pub(super) fn master() -> Shapes {
    let mut shapes = Shapes::default();
    let edge = Frame::new(0.0, SECTION.frame.y, 8.0, 52.0);
    shapes.plain("Ornament", edge, &format!("{RECTANGLE}{ACCENT}"), "");
    let body = Slot {
        kind: r#"type="body" idx="1""#,
        ..CONTENT
    };
    [TITLE, body, FOOTER, NUMBER]
        .iter()
        .for_each(|slot| slot.define(&mut shapes));
    shapes
}
