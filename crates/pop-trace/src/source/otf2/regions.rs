//! OTF2's regions in Cube's vocabulary.

use compile_once::{SortedMap, vec_of};
use cube_io::Region;
use otf2_lite::{Definitions, GroupType, Paradigm, RegionRole, StringRef, definition};

use crate::source::paraver::{NOT_RUNNING, NOT_RUNNING_FILE};

/// The name of the group of each region that has one, by the region's id.
pub(super) fn groups(definitions: &Definitions) -> SortedMap<u64, &str> {
    let groups = (definitions.groups()).filter(|group| group.group_type == GroupType::REGIONS);
    let members = groups.flat_map(|group| {
        let name = definitions.string(group.name);
        group.members.iter().map(move |&region| (region, name))
    });
    members.collect()
}

pub(super) fn region(
    definitions: &Definitions,
    given: &definition::Region,
    group: Option<&str>,
) -> Region {
    let text = |id| definitions.string(id).to_owned();
    let line = |line| Some(line).filter(|line| (1..u32::MAX).contains(line));
    let (paradigm, role) = (paradigm(given.paradigm), role(given.region_role));
    let mut region = Region::new(text(given.name), paradigm, role);
    region.mangled_name = text(given.canonical_name);
    region.description = text(given.description);
    region.file = text(given.source_file);
    region.begin_line = line(given.begin_line_number);
    region.end_line = line(given.end_line_number);
    // OTF2 has no paradigm for I/O, so only the role tells.
    if [RegionRole::FILE_IO, RegionRole::FILE_IO_METADATA].contains(&given.region_role)
        && [Paradigm::NONE, Paradigm::UNKNOWN].contains(&given.paradigm)
        && !region.name.starts_with("MPI_")
    {
        region.paradigm = "io".into();
    }
    // Only the group tells kernels and calls from the program's ranges, and a wrapped library
    // from a region of no paradigm. A profile spells it so.
    match (group, given.paradigm, given.region_role) {
        (Some(group), Paradigm::CUDA | Paradigm::HIP, _) if group != region.file => {
            region.paradigm = format!("{}:{group}", region.paradigm);
        }
        (Some(group), Paradigm::NONE, RegionRole::WRAPPER) => {
            region.paradigm = format!("libwrap:{group}");
        }
        _ => {}
    }
    // A trace converted from Paraver marks its states so.
    if region.file == NOT_RUNNING_FILE {
        region.paradigm = NOT_RUNNING.into();
    }
    region
}

/// The root that Score-P gives a process: its program's file name, and its whole command line.
pub(super) fn program(
    definitions: &Definitions,
    name: StringRef,
    arguments: &[StringRef],
) -> Region {
    let path = definitions.string(name);
    let file_name = path.rsplit('/').next().unwrap_or(path);
    let words = std::iter::once(&name).chain(arguments);
    let words = vec_of(words.map(|&word| definitions.string(word)));
    let mut region = Region::new(file_name, "measurement", "artificial");
    region.mangled_name = words.join(" ");
    region
}

fn paradigm(paradigm: Paradigm) -> String {
    match paradigm {
        Paradigm::MEASUREMENT_SYSTEM => "measurement".into(),
        Paradigm::NONE => "unknown".into(),
        other if other.name().is_none() => format!("paradigm {}", other.0),
        other => in_words(other.name()),
    }
}

fn role(role: RegionRole) -> String {
    match role {
        RegionRole::TASK_WAIT => "taskwait".into(),
        RegionRole::TASK_UNTIED => "untied task".into(),
        RegionRole::COLL_ONE2ALL => "one2all".into(),
        RegionRole::COLL_ALL2ONE => "all2one".into(),
        RegionRole::COLL_ALL2ALL => "all2all".into(),
        RegionRole::COLL_OTHER => "other collective".into(),
        other => in_words(other.name()),
    }
}

fn in_words(constant: Option<&str>) -> String {
    (constant.unwrap_or("unknown").to_ascii_lowercase()).replace('_', " ")
}
