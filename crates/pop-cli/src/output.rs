//! Output files, which are written whole or not at all.

use std::io;
use std::path::Path;

use anyhow::{Context as _, bail};
use cube_io::{Format, Profile, WriteOptions};
use whole_file::folder_of;

use crate::{Context, interrupt};

/// Refuses an output that cannot be written or that would replace one of `inputs`.
///
/// Call it before the long work, so that a mistyped name costs nothing.
pub fn check(output: &Path, inputs: &[impl AsRef<Path>]) -> anyhow::Result<()> {
    let name = output.display();
    if output.is_dir() {
        bail!("cannot write {name}: it is a directory");
    }
    if !folder_of(output).is_dir() {
        bail!(
            "cannot write {name}: there is no directory {}",
            folder_of(output).display()
        );
    }
    let mut inputs = inputs.iter().map(AsRef::as_ref);
    if inputs.any(|input| same(input, output) || is_companion(output, input)) {
        bail!("cannot write {name}: it is also an input; choose another name");
    }
    Ok(())
}

pub(crate) fn extension(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default();
    extension.to_string_lossy().to_lowercase()
}

/// Refuses a name for a profile that promises another kind of file.
pub(crate) fn check_profile_name(output: &Path) -> anyhow::Result<()> {
    const OTHER_KINDS: &str = "json csv tsv txt md markdown htm html xml yaml yml toml svg png pdf \
                               xls xlsx pptx otf2 prv pcf row gz tgz zip";
    let is_other = OTHER_KINDS.split(' ').any(|kind| kind == extension(output));
    if is_other && Format::from_extension(output).is_none() {
        bail!(
            "cannot write {}: the output is a Cube profile, whose name ends in .cubex, .cube or .cube.gz\n\
             for JSON or CSV use `pop-cli metrics` or `dump` with --format, and for a trace `pop-cli convert`",
            output.display()
        );
    }
    Ok(())
}

fn same(a: &Path, b: &Path) -> bool {
    same_file::is_same_file(a, b).unwrap_or(false)
}

/// Whether `output` is an existing file that a trace's reader finds beside the file `input`.
fn is_companion(output: &Path, input: &Path) -> bool {
    let input = match input.extension() {
        Some(extension) if extension == "gz" => &input.with_extension(""),
        _ => input,
    };
    let is_beside = |extension: &&str| same(output, &input.with_extension(extension));
    let is_event_file = (output.extension()).is_some_and(|it| it == "evt" || it == "def");
    ["def", "marker", "pcf", "row"].iter().any(is_beside)
        || (is_event_file && output.exists() && same(folder_of(output), &input.with_extension("")))
}

/// Runs a write that a signal must not cut short, and names `output` in its error.
pub(crate) fn save(output: &Path, write: impl FnOnce() -> io::Result<()>) -> anyhow::Result<()> {
    interrupt::deferred(write).with_context(|| format!("cannot write {}", output.display()))
}

/// Writes one file.
pub(crate) fn write(output: &Path, text: &str) -> anyhow::Result<()> {
    save(output, || whole_file::write_after(output, text, || Ok(())))
}

/// Writes a profile in the format that the name asks for, and warns of what that format loses.
pub(crate) fn write_profile(
    context: &Context,
    profile: &Profile,
    output: &Path,
    compress: bool,
) -> anyhow::Result<()> {
    if Format::from_extension(output).is_some_and(|format| format != Format::Cubex) {
        context.warn_all(profile.cube3_losses());
    }
    let mut options = WriteOptions::default();
    (options.compress, options.progress) = (compress, context.progress().callback());
    interrupt::deferred(|| {
        // A signal that was put off ends the program next, and must find no bar.
        let written = profile.write_with(output, &options);
        context.progress().hidden(|| written)
    })?;
    context.note(format_args!("wrote {}", output.display()));
    Ok(())
}
