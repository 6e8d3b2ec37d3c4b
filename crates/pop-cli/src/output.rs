//! Output files, which are written whole or not at all.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context as _, bail};
use cube_io::{Format, Profile, WriteOptions};
use whole_file::{NewFile, NewFiles, folder_of};

use crate::{Context, interrupt};

/// Refuses an output that cannot be written or that would replace one of `inputs`.
///
/// Call it before the long work, so that a mistyped name costs nothing.
pub(crate) fn check(output: &Path, inputs: &[impl AsRef<Path>]) -> anyhow::Result<()> {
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
    let is_output = |input: &Path| same_file::is_same_file(input, output).unwrap_or(false);
    if inputs
        .iter()
        .any(|input| is_output(input.as_ref()) || is_companion(output, input.as_ref()))
    {
        bail!("cannot write {name}: it is also an input; choose another name");
    }
    Ok(())
}

/// Refuses a name for a profile that promises another kind of file.
pub(crate) fn check_profile_name(output: &Path) -> anyhow::Result<()> {
    const OTHER_KINDS: &str = "json csv tsv txt md markdown htm html xml yaml yml toml svg png pdf \
                               xls xlsx pptx otf2 prv pcf row gz tgz zip";
    let extension = output.extension().unwrap_or_default();
    let is_other = (OTHER_KINDS.split(' ')).any(|kind| extension.eq_ignore_ascii_case(kind));
    if is_other && Format::from_extension(output).is_none() {
        bail!(
            "cannot write {}: the output is a Cube profile, whose name ends in .cubex, .cube or .cube.gz\n\
             for JSON or CSV use `pop-cli metrics` or `dump` with --format, and for a trace `pop-cli convert`",
            output.display()
        );
    }
    Ok(())
}

/// Whether `output` is an existing file that a trace's reader finds beside the file `input`.
fn is_companion(output: &Path, input: &Path) -> bool {
    let same = |a: &Path, b: &Path| same_file::is_same_file(a, b).unwrap_or(false);
    let gzipped = input.extension().is_some_and(|extension| extension == "gz");
    let input = if gzipped {
        input.with_extension("")
    } else {
        input.into()
    };
    let is_event_file = output
        .extension()
        .is_some_and(|extension| extension == "evt" || extension == "def");
    ["def", "marker", "pcf", "row"]
        .iter()
        .any(|extension| same(output, &input.with_extension(extension)))
        || (is_event_file && output.exists() && same(folder_of(output), &input.with_extension("")))
}

/// Writes one file.
pub(crate) fn write(output: &Path, text: &str) -> anyhow::Result<()> {
    write_after(output, text, || Ok(()))
}

/// Puts the file in place only once `first` has succeeded, and runs that only if the file fits on the disk.
pub(crate) fn write_after(
    output: &Path,
    text: &str,
    first: impl FnOnce() -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let failure = || format!("cannot write {}", output.display());
    if fs::metadata(output).is_ok_and(|file| !file.is_file()) {
        // A device or a pipe, such as /dev/stdout, cannot be replaced.
        first()?;
        return fs::write(output, text).with_context(failure);
    }
    interrupt::deferred(|| {
        let mut file = NewFile::create(output).with_context(failure)?;
        let written = file.write_all(text.as_bytes());
        written.and_then(|()| file.sync()).with_context(failure)?;
        first()?;
        file.commit().with_context(failure)
    })
}

/// Writes all of `figures`, each a file's name and its text, into a folder, or none of them.
///
/// The figures of an earlier run, which `is_outdated` knows by name, go. Other files stay.
pub(crate) fn write_figures(
    folder: &Path,
    figures: &[(String, String)],
    is_outdated: impl Fn(&str) -> bool,
) -> anyhow::Result<()> {
    let missing = Vec::from_iter(folder.ancestors().take_while(|path| !path.exists()));
    let replace = || -> std::io::Result<()> {
        fs::create_dir_all(folder)?;
        let files = NewFiles::create_in(folder)?;
        let mut names = BTreeSet::new();
        for (name, text) in figures {
            fs::write(files.path(name), text)?;
            names.insert(name.clone());
        }
        for entry in folder.read_dir()? {
            let name = entry?.file_name().into_string().ok();
            names.extend(name.filter(|name| is_outdated(name)));
        }
        let entry = |name| (files.path(name), folder.join(name));
        files.commit(&Vec::from_iter(names.iter().map(entry)))
    };
    interrupt::deferred(|| {
        replace().inspect_err(|_| missing.iter().for_each(|path| _ = fs::remove_dir(path)))
    })
    .with_context(|| format!("cannot write {}", folder.display()))
}

/// Writes a profile in the format that the name asks for, and warns of what that format loses.
pub(crate) fn write_profile(
    context: &Context,
    profile: &Profile,
    output: &Path,
    compress: bool,
) -> anyhow::Result<()> {
    if Format::from_extension(output).is_some_and(|format| format != Format::Cubex) {
        for loss in profile.cube3_losses() {
            context.warn(loss);
        }
    }
    interrupt::deferred(|| {
        let progress = context.progress();
        let mut options = WriteOptions::default();
        (options.compress, options.progress) = (compress, progress.callback());
        profile.write_with(output, &options)
    })?;
    context.note(format_args!("wrote {}", output.display()));
    Ok(())
}
