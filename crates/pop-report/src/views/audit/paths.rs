//! Takes the folders of the author's machine out of a report, as it goes to other people.

use std::path::{Component, MAIN_SEPARATOR, Path};

use compile_once::{Order, vec_of};
use pop_metrics::audit::Audit;

/// An absolute path's last name, or a relative path as it is.
pub(super) fn without_root(path: &str) -> &str {
    match path.starts_with(['/', '\\']) || path.get(1..3) == Some(":\\") {
        true => path.rsplit(['/', '\\']).next().unwrap_or(path),
        false => path,
    }
}

/// The folders above the absolute inputs of an audit, the longest first.
pub(super) struct Folders(Vec<String>);

impl Folders {
    pub fn of(audit: &Audit) -> Self {
        let baseline = audit.regions.iter().flat_map(|it| &it.series.baseline);
        let inputs = audit.whole.runs.iter().chain(baseline);
        let mut folders = vec_of(inputs.filter_map(|run| folder_above(&run.input)));
        folders.order_by_key(|folder| std::cmp::Reverse(folder.len()));
        Self(folders)
    }

    pub fn remove_from(&self, text: &mut String) {
        for folder in &self.0 {
            if text.contains(folder) {
                *text = text.replace(folder, "");
            }
        }
    }
}

/// The folder that is removed from `input`. A name such as `profile.cubex` tells nothing by itself,
/// so such a file keeps the folder that it lies in.
fn folder_above(input: &str) -> Option<String> {
    let path = Some(Path::new(input)).filter(|path| path.is_absolute())?;
    let stem = path.file_stem()?.to_str()?;
    let is_generic = ["profile", "scout", "summary", "trace", "traces"].contains(&stem);
    let is_named =
        |folder: &&Path| matches!(folder.components().next_back(), Some(Component::Normal(_)));
    let above = path.ancestors().skip(1).filter(is_named);
    let above = above.take(1 + usize::from(is_generic));
    Some(format!("{}{MAIN_SEPARATOR}", above.last()?.display()))
}
