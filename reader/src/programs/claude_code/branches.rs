//! Finding what the user of Claude Code took back.
//!
//! Its links can't simply be followed. A log may have several roots, lack a parent, or link across a compaction.
//! Calls that ran side by side, and their results, are branches too. So a link hides what it passes over only if it
//! looks like a rewind: it passes over a prompt, and leads to another.

use std::collections::HashMap;

use crate::transcript::Transcript;
use crate::tree::parents_first;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Speaker {
    Person,
    /// A slash command. One that the model doesn't answer, such as `/exit`, takes nothing back.
    Command,
    /// The model, or a tool that it called.
    Model,
    Compaction,
    Nobody,
}

#[derive(Default)]
pub(super) struct Branches {
    lines: Vec<Line>,
    by_uuid: HashMap<String, usize>,
}

struct Line {
    parent: String,
    speaker: Speaker,
    /// The position of the entry that shows it.
    position: usize,
}

impl Branches {
    pub(super) fn add(&mut self, uuid: &str, parent: &str, speaker: Speaker, position: usize) {
        self.by_uuid.insert(uuid.into(), self.lines.len());
        self.lines.push(Line { parent: parent.into(), speaker, position });
    }

    pub(super) fn settle(mut self, transcript: &mut Transcript) {
        let parents: Vec<_> =
            self.lines.iter().map(|line| self.by_uuid.get(&line.parent).copied()).collect();
        let order = parents_first(&parents);
        self.move_early_lines(&order, transcript);
        let mut ranks = vec![0; order.len()];
        order.iter().enumerate().for_each(|(rank, &line)| ranks[line] = rank);
        let ranks_of = |speakers: &[Speaker]| -> Vec<_> {
            (0..order.len())
                .filter(|&rank| speakers.contains(&self.lines[order[rank]].speaker))
                .collect()
        };
        let prompts = ranks_of(&[Speaker::Person, Speaker::Command]);
        let compactions = ranks_of(&[Speaker::Compaction]);

        // `leads_to` is the first who speaks from this line on.
        let (mut next, mut leads_to) = (order.len().checked_sub(1), Speaker::Nobody);
        while let Some(rank) = next {
            let line = &self.lines[order[rank]];
            leads_to = match line.speaker {
                Speaker::Command if leads_to == Speaker::Model => Speaker::Person,
                Speaker::Command | Speaker::Nobody => leads_to,
                speaker => speaker,
            };
            next = rank.checked_sub(1);
            let Some(parent) = parents[order[rank]].map(|parent| ranks[parent]) else { continue };
            let first_passed = |ranks: &[usize]| {
                ranks
                    .get(ranks.partition_point(|&other| other <= parent))
                    .copied()
                    .filter(|&other| other < rank)
            };
            if let (Some(prompt), None, Speaker::Person | Speaker::Compaction) =
                (first_passed(&prompts), first_passed(&compactions), leads_to)
            {
                transcript.take_back(self.lines[order[prompt]].position..line.position);
                next = Some(prompt - 1);
            }
        }
    }

    /// Shows a line that was written before its parent in that parent's entry.
    fn move_early_lines(&mut self, order: &[usize], transcript: &mut Transcript) {
        let mut latest = 0;
        for &number in order {
            let position = &mut self.lines[number].position;
            if *position < latest {
                let items =
                    transcript.earlier(*position).map(|entry| std::mem::take(&mut entry.items));
                if let Some(entry) = transcript.earlier(latest) {
                    entry.items.extend(items.into_iter().flatten());
                }
            }
            latest = latest.max(*position);
            *position = latest;
        }
    }
}
