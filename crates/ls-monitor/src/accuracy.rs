//! The alarm for an accuracy that is below the user's minimum.

use crate::alarm::{Alarm, AlarmKind, percent};
use crate::record::Record;

/// The alarm is raised again only after the accuracy has been this far above the minimum.
const RECOVERY: f64 = 0.01;

/// The alarm for the last of these periods.
pub(crate) fn accuracy_fell(records: &[Record], minimum: f64) -> Option<Alarm> {
    let [accuracy, lower, upper] = records.last()?.accuracy[0];
    let while_under =
        |level: f64| records.iter().rev().take_while(move |record| record.accuracy[0][0] < level);
    let start = while_under(minimum).last()?.name.clone();
    if while_under(minimum + RECOVERY).any(|record| record.has_alarm(AlarmKind::AccuracyFell)) {
        return None;
    }
    let message = format!(
        "The model's accuracy is about {} ({} to {}), and has been below {} since {start}.",
        percent(accuracy),
        percent(lower),
        percent(upper),
        percent(minimum)
    );
    Some(Alarm {
        kind: AlarmKind::AccuracyFell,
        class: None,
        size: accuracy - minimum,
        start,
        message,
    })
}
