//! The parts of a presentation, with their types and relationships, in one archive.

use std::io::{Cursor, Write};

use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{DateTime, ZipWriter};

use super::layout::{self, Layout, SAME_COLORS, SLIDE};
use super::shape::{Shapes, emu};
use super::text::{Paragraph, Style};
use crate::document::Document;
use crate::figure::Escaped;
use crate::text::shorten;

const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n";
const SCHEMAS: &str = "http://schemas.openxmlformats.org";
const COLORS: &str = r#"<p:clrMap bg1="lt1" tx1="dk1" bg2="lt2" tx2="dk2" accent1="accent1" accent2="accent2" accent3="accent3" accent4="accent4" accent5="accent5" accent6="accent6" hlink="hlink" folHlink="folHlink"/>"#;
/// Masters and layouts share the ids from this one on, and slides have those from the second.
const FIRST_IDS: (usize, usize) = (1 << 31, 256);

/// A part, by the word that names its type and its relationships, and its number among those.
#[derive(Clone, Copy)]
struct Part(&'static str, usize);

const PRESENTATION: Part = Part("presentation", 0);
const MASTER: Part = Part("slideMaster", 1);
const NOTES_MASTER: Part = Part("notesMaster", 1);
const THEMES: [Part; 2] = [Part("theme", 1), Part("theme", 2)];
const SETTINGS: Part = Part("presProps", 0);
const TABLE_STYLES: Part = Part("tableStyles", 0);
const PROPERTIES: Part = Part("core", 0);

impl Part {
    fn of(layout: Layout) -> Self {
        Self("slideLayout", layout as usize + 1)
    }

    fn path(self) -> String {
        match self {
            Self("core", _) => "docProps/core.xml".into(),
            Self(kind, 0) => format!("ppt/{kind}.xml"),
            Self("theme", number) => format!("ppt/theme/theme{number}.xml"),
            Self(kind, number) => format!("ppt/{kind}s/{kind}{number}.xml"),
        }
    }

    fn content_type(self) -> String {
        let name = match self.0 {
            "core" => "package.core-properties".into(),
            "theme" => "officedocument.theme".into(),
            "presentation" => "officedocument.presentationml.presentation.main".into(),
            kind => format!("officedocument.presentationml.{kind}"),
        };
        format!("application/vnd.openxmlformats-{name}+xml")
    }

    fn relationship(self) -> String {
        match self.0 {
            "core" => format!("{SCHEMAS}/package/2006/relationships/metadata/core-properties"),
            "presentation" => format!("{SCHEMAS}/officeDocument/2006/relationships/officeDocument"),
            kind => format!("{SCHEMAS}/officeDocument/2006/relationships/{kind}"),
        }
    }
}

#[derive(Default)]
struct Package {
    types: String,
    /// The path and the content of each file.
    files: Vec<(String, String)>,
}

impl Package {
    /// Adds a part. The ids of its `links` are `rId1` and so on.
    fn add(&mut self, part: Part, xml: &str, links: &[Part]) {
        let (path, kind) = (part.path(), part.content_type());
        self.types += &format!(r#"<Override PartName="/{path}" ContentType="{kind}"/>"#);
        if let Some((folder, name)) = path.rsplit_once('/').filter(|_| !links.is_empty()) {
            self.link(&format!("{folder}/"), name, links);
        }
        self.files.push((path, format!("{DECLARATION}{xml}")));
    }

    fn link(&mut self, folder: &str, name: &str, links: &[Part]) {
        let link = |(number, part): (usize, &Part)| {
            let (kind, path) = (part.relationship(), part.path());
            let target = (path.strip_prefix(folder))
                .map_or_else(|| path.replacen("ppt", "..", 1), String::from);
            format!(r#"<Relationship Id="rId{number}" Type="{kind}" Target="{target}"/>"#)
        };
        let links = String::from_iter((1..).zip(links).map(link));
        let xml = format!(
            r#"{DECLARATION}<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{links}</Relationships>"#
        );
        self.files.push((format!("{folder}_rels/{name}.rels"), xml));
    }

    fn add_masters(&mut self) {
        let mut links = Vec::from(Layout::ALL.map(Part::of));
        for layout in Layout::ALL {
            let (attributes, content) = layout.xml();
            self.add(
                Part::of(layout),
                &root("sldLayout", &attributes, &content),
                &[MASTER],
            );
        }
        let id = |number| {
            format!(
                r#"<p:sldLayoutId id="{}" r:id="rId{number}"/>"#,
                FIRST_IDS.0 + number
            )
        };
        let master = format!(
            include_str!("parts/master.xml"),
            shapes = layout::master().tree(),
            colors = COLORS,
            layouts = String::from_iter((1..=links.len()).map(id))
        );
        links.push(THEMES[0]);
        self.add(MASTER, &root("sldMaster", "", &master), &links);
        let notes = format!(include_str!("parts/notes-master.xml"), colors = COLORS);
        self.add(NOTES_MASTER, &root("notesMaster", "", &notes), &THEMES[1..]);
        for theme in THEMES {
            self.add(theme, include_str!("parts/theme.xml"), &[]);
        }
        self.add(TABLE_STYLES, include_str!("parts/table-styles.xml"), &[]);
        self.add(SETTINGS, &root("presentationPr", "", ""), &[]);
    }

    fn add_presentation(&mut self, slides: usize, title: &str) {
        let mut links = vec![MASTER, NOTES_MASTER, THEMES[0], SETTINGS, TABLE_STYLES];
        let id = |it| {
            format!(
                r#"<p:sldId id="{}" r:id="rId{}"/>"#,
                FIRST_IDS.1 + it,
                links.len() + 1 + it
            )
        };
        let ids = String::from_iter((0..slides).map(id));
        links.extend((1..=slides).map(|number| Part("slide", number)));
        let content = format!(
            r#"<p:sldMasterIdLst><p:sldMasterId id="{}" r:id="rId1"/></p:sldMasterIdLst><p:notesMasterIdLst><p:notesMasterId r:id="rId2"/></p:notesMasterIdLst><p:sldIdLst>{ids}</p:sldIdLst><p:sldSz cx="{}" cy="{}"/><p:notesSz cx="6858000" cy="9144000"/><p:defaultTextStyle><a:lvl1pPr><a:defRPr sz="1800"><a:solidFill><a:schemeClr val="tx1"/></a:solidFill><a:latin typeface="+mn-lt"/></a:defRPr></a:lvl1pPr></p:defaultTextStyle>"#,
            FIRST_IDS.0,
            emu(SLIDE.width),
            emu(SLIDE.height)
        );
        self.add(PRESENTATION, &root("presentation", "", &content), &links);
        let properties = format!(
            r#"<cp:coreProperties xmlns:cp="{SCHEMAS}/package/2006/metadata/core-properties" xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>{}</dc:title></cp:coreProperties>"#,
            Escaped(&shorten(title, 200))
        );
        self.add(PROPERTIES, &properties, &[]);
        self.link("", "", &[PRESENTATION, PROPERTIES]);
    }
}

fn root(name: &str, attributes: &str, content: &str) -> String {
    format!(
        r#"<p:{name} xmlns:a="{SCHEMAS}/drawingml/2006/main" xmlns:r="{SCHEMAS}/officeDocument/2006/relationships" xmlns:p="{SCHEMAS}/presentationml/2006/main"{attributes}>{content}</p:{name}>"#
    )
}

fn notes(lines: &[String]) -> Shapes {
    let mut shapes = Shapes::default();
    let identity = shapes.identity("Slide", "");
    shapes.xml += &format!(
        r#"<p:sp><p:nvSpPr>{identity}<p:cNvSpPr/><p:nvPr><p:ph type="sldImg"/></p:nvPr></p:nvSpPr><p:spPr/></p:sp>"#
    );
    let paragraphs = lines
        .iter()
        .map(|it| Paragraph::new(it, Style::default()).xml("", None));
    let text = format!("<a:bodyPr/><a:lstStyle/>{}", String::from_iter(paragraphs));
    shapes.placeholder("Notes", r#"type="body" idx="1""#, "", &text);
    shapes
}

/// The path and the content of each file, with the list of types first.
pub(super) fn parts(document: &Document) -> Vec<(String, String)> {
    let (mut package, pages) = (Package::default(), super::outline::pages(document));
    let title = document.title.as_deref().unwrap_or_default();
    package.add_presentation(pages.len(), title);
    package.add_masters();
    let content = |name, shapes: Shapes| {
        root(
            name,
            "",
            &format!("<p:cSld>{}</p:cSld>{SAME_COLORS}", shapes.tree()),
        )
    };
    for (number, page) in (1..).zip(&pages) {
        let (slide, of_notes) = (Part("slide", number), Part("notesSlide", number));
        let (shapes, lines) = page.draw(number, title);
        let mut links = vec![Part::of(page.layout())];
        if !lines.is_empty() {
            package.add(
                of_notes,
                &content("notes", notes(&lines)),
                &[NOTES_MASTER, slide],
            );
            links.push(of_notes);
        }
        package.add(slide, &content("sld", shapes), &links);
    }
    let types = format!(
        r#"{DECLARATION}<Types xmlns="{SCHEMAS}/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>{}</Types>"#,
        package.types
    );
    package
        .files
        .insert(0, ("[Content_Types].xml".into(), types));
    package.files
}

/// No file has the time of day, so that the bytes are the same on every run.
pub(super) fn zipped(files: &[(String, String)]) -> ZipResult<Vec<u8>> {
    let options = SimpleFileOptions::default().last_modified_time(DateTime::default());
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, content) in files {
        archive.start_file(path, options)?;
        archive.write_all(content.as_bytes())?;
    }
    Ok(archive.finish()?.into_inner())
}
