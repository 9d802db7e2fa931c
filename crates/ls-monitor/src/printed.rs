//! A move as the printed estimates show it, which is how its alarm is judged and worded.

use ls_core::Prior;

use crate::alarm::{Alarm, AlarmKind, percent};
use crate::cycles::Seasons;
use crate::fit::Fit;
use crate::moves::Move;
use crate::record::Record;

/// A move matters if an estimate has changed by this much, or by this part of a small share.
const SMALLEST_MOVE: f64 = 0.03;
const SMALLEST_PART: f64 = 0.25;

/// The latest period's estimate, after the earlier ones.
pub(crate) struct Printed<'a> {
    pub(crate) earlier: &'a [Record],
    pub(crate) name: &'a str,
    pub(crate) position: f64,
    pub(crate) estimate: &'a Prior,
    pub(crate) seasons: &'a Seasons,
}

impl Printed<'_> {
    pub(crate) fn matters(&self, found: Move) -> bool {
        let before = self.before(found).estimate[found.class];
        let change = (self.estimate[found.class] - before) * found.z.signum();
        change >= SMALLEST_MOVE.min(SMALLEST_PART * before.min(1.0 - before))
    }

    pub(crate) fn alarm(&self, fit: &Fit, found: Move) -> Alarm {
        let before = self.before(found);
        let least = |class: usize| before.estimate[class].min(self.estimate[class]);
        // Of two classes, it is the positive one or else the rarer.
        let class = match self.estimate.len() {
            2 => fit.analyzer.positive().unwrap_or(usize::from(least(1) <= least(0))),
            _ => found.class,
        };
        let name = &fit.analyzer.classes().labels()[class];
        let size = self.estimate[class] - before.estimate[class];
        let start = self.earlier.get(self.start(found)).map_or(self.name, |record| &record.name);
        let message = format!(
            "The mix has moved: '{name}' {} from {} in {} to {}. The move most likely began in {start}.",
            if size > 0.0 { "rose" } else { "fell" },
            percent(before.estimate[class]),
            before.name,
            percent(self.estimate[class]),
        );
        Alarm {
            kind: AlarmKind::MixMoved,
            class: Some(name.clone()),
            size,
            start: start.to_owned(),
            message,
        }
    }

    /// The number of periods before a move.
    fn start(&self, found: Move) -> usize {
        self.earlier.len() + 1 - found.length
    }

    /// The last period before a move that is like the latest in any cycle, such as the same day of the week.
    fn before(&self, found: Move) -> &Record {
        let before = &self.earlier[..self.start(found)];
        let is_alike = |record: &&Record| self.seasons.are_in_phase(record.position, self.position);
        before.iter().rfind(is_alike).unwrap_or(&before[before.len() - 1])
    }
}
