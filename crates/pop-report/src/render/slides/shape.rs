//! What all shapes share: a place, a name and colours.

use std::fmt::{self, Display, Formatter};

use crate::figure::Escaped;

/// Colours of the theme, as fills.
pub(super) const ACCENT: &str = r#"<a:solidFill><a:schemeClr val="accent1"/></a:solidFill>"#;
pub(super) const PANEL: &str = r#"<a:solidFill><a:schemeClr val="bg2"/></a:solidFill>"#;
pub(super) const PAPER: &str = r#"<a:solidFill><a:schemeClr val="bg1"/></a:solidFill>"#;
pub(super) const FAINT: &str = r#"<a:solidFill><a:schemeClr val="tx1"><a:lumMod val="75000"/><a:lumOff val="25000"/></a:schemeClr></a:solidFill>"#;
pub(super) const RECTANGLE: &str = r#"<a:prstGeom prst="rect"><a:avLst/></a:prstGeom>"#;

/// A colour of the theme through which the background shows.
pub(super) fn tint(color: &str, opacity: f64) -> String {
    let alpha = (opacity * 1e5).round();
    format!(
        r#"<a:solidFill><a:schemeClr val="{color}"><a:alpha val="{alpha}"/></a:schemeClr></a:solidFill>"#
    )
}

/// Points in the file's unit of length.
pub(super) fn emu(points: f64) -> i64 {
    (points * 12_700.0).round() as i64
}

/// A rectangle on a slide. It displays as the content of a transform.
#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Frame {
    pub const fn new(x: f64, y: f64, width: f64, height: f64) -> Self {
        Self {
            x,
            y,
            width,
            height,
        }
    }

    /// What is left within margins at the sides, and at the top and bottom.
    pub fn inside(self, (across, down): (f64, f64)) -> Self {
        Self::new(
            self.x + across,
            self.y + down,
            self.width - 2.0 * across,
            self.height - 2.0 * down,
        )
    }

    /// One of `count` equal columns.
    pub const fn column(self, position: usize, count: usize, gap: f64) -> Self {
        let step = (self.width + gap) / count as f64;
        Self::new(
            self.x + step * position as f64,
            self.y,
            step - gap,
            self.height,
        )
    }
}

impl Display for Frame {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [x, y, width, height] = [self.x, self.y, self.width, self.height].map(emu);
        write!(
            f,
            r#"<a:off x="{x}" y="{y}"/><a:ext cx="{width}" cy="{height}"/>"#
        )
    }
}

/// The attributes of a text's margins.
pub(super) fn insets((across, down): (f64, f64)) -> String {
    let (across, down) = (emu(across), emu(down));
    format!(r#"lIns="{across}" tIns="{down}" rIns="{across}" bIns="{down}""#)
}

/// The shapes of a slide, a layout or a master, from back to front.
#[derive(Default)]
pub(super) struct Shapes {
    pub xml: String,
    count: usize,
}

impl Shapes {
    /// The next shape's id and name, and what a screen reader says for it.
    pub fn identity(&mut self, name: &str, description: &str) -> String {
        self.count += 1;
        let (id, description) = (self.count + 1, Escaped(description));
        match description.0 {
            "" => format!(r#"<p:cNvPr id="{id}" name="{name}"/>"#),
            _ => format!(r#"<p:cNvPr id="{id}" name="{name}" descr="{description}"/>"#),
        }
    }

    /// A shape of its own, with the content of its `text` body unless that is empty.
    pub fn plain(&mut self, name: &str, frame: Frame, looks: &str, text: &str) {
        let identity = self.identity(name, "");
        let text = match text {
            "" => String::new(),
            _ => format!("<p:txBody>{text}</p:txBody>"),
        };
        self.xml += &format!(
            "<p:sp><p:nvSpPr>{identity}<p:cNvSpPr/><p:nvPr/></p:nvSpPr>\
             <p:spPr><a:xfrm>{frame}</a:xfrm>{looks}</p:spPr>{text}</p:sp>"
        );
    }

    /// A placeholder with the attributes `kind`. What `looks` and `text` leave open is inherited.
    pub fn placeholder(&mut self, name: &str, kind: &str, looks: &str, text: &str) {
        let identity = self.identity(name, "");
        self.xml += &format!(
            "<p:sp><p:nvSpPr>{identity}<p:cNvSpPr><a:spLocks noGrp=\"1\"/></p:cNvSpPr>\
             <p:nvPr><p:ph {kind}/></p:nvPr></p:nvSpPr><p:spPr>{looks}</p:spPr>\
             <p:txBody>{text}</p:txBody></p:sp>"
        );
    }

    pub fn tree(&self) -> String {
        format!(
            "<p:spTree><p:nvGrpSpPr><p:cNvPr id=\"1\" name=\"\"/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr>\
             <p:grpSpPr/>{}</p:spTree>",
            self.xml
        )
    }
}
