//! Decides what to leave out or add, so that no message, collective or team is kept in part.

use compile_once::vec_of;
use otf2_lite::{CommRef, Event, Paradigm};

use super::Cut;
use super::census;
use crate::Result;
use crate::convert::pairing::{Channel, for_each_instance, is_whole};

/// What one location's events need so that they still match those of the others.
#[derive(Clone, Default)]
pub(super) struct Repairs {
    /// The ordinals of the events to leave out, in ascending order.
    pub dropped: Vec<u64>,
    pub empty_teams: Vec<EmptyTeam>,
}

/// A team that other members have in the window, while this one is past it or not yet in it.
#[derive(Clone, Copy)]
pub(super) struct EmptyTeam {
    pub team: CommRef,
    pub leads: bool,
    pub is_at_start: bool,
}

impl EmptyTeam {
    pub fn events(self) -> impl Iterator<Item = Event<'static>> {
        let (model, thread_team) = (Paradigm::OPENMP, self.team);
        let all = [
            Event::ThreadFork {
                model,
                number_of_requested_threads: u32::MAX,
            },
            Event::ThreadTeamBegin { thread_team },
            Event::ThreadTeamEnd { thread_team },
            Event::ThreadJoin { model },
        ];
        let (first, count) = if self.leads { (0, 4) } else { (1, 2) };
        all.into_iter().skip(first).take(count)
    }
}

pub(super) fn find(cut: &Cut) -> Result<Vec<Repairs>> {
    let mut found = cut.each_location("pairing events", |index| {
        census::take(cut, cut.locations[index])
    })?;
    let parts = vec_of(
        found
            .iter_mut()
            .flat_map(|it| std::mem::take(&mut it.parts)),
    );
    let (mut is_kept, mut is_emptied) = (vec![false; parts.len()], vec![false; parts.len()]);
    for_each_instance(&parts, &mut |instance| {
        let is_team = matches!(parts[instance[0]].channel, Channel::Team { .. });
        let keeps_team = is_team && instance.iter().any(|&part| parts[part].is_inside);
        if keeps_team || is_whole(&parts, instance) {
            for &part in instance {
                (is_kept[part], is_emptied[part]) = (parts[part].is_inside, !parts[part].is_inside);
            }
        }
    });
    let (mut all_repairs, mut first) = (Vec::new(), 0);
    for found in found {
        let mut repairs = Repairs::default();
        for (part, &leads) in (first..).zip(&found.leading) {
            if let (Channel::Team { team }, true) = (parts[part].channel, is_emptied[part]) {
                repairs.empty_teams.push(EmptyTeam {
                    team: CommRef(team),
                    leads,
                    is_at_start: parts[part].order.0 < *cut.selection.window.start(),
                });
            }
        }
        let dropped = found.events.iter().filter(|it| !is_kept[first + it.1]);
        repairs.dropped = vec_of(dropped.map(|&(ordinal, _)| ordinal));
        all_repairs.push(repairs);
        first += found.leading.len();
    }
    Ok(all_repairs)
}
