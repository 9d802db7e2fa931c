//! The passes over one delivery of rows.

use std::collections::BTreeMap;

use ls_analyze::Target;

use crate::clock::{Clock, ordered};
use crate::error::{Error, Result};
use crate::fit::Fit;
use crate::ledger::{Ledger, Place, Sorter};
use crate::record::Record;
use crate::tally::{Cells, Labels, Lines, Tally};

/// Eleven years of hours. More means that each row has a period of its own.
const MAX_PERIODS: usize = 100_000;

/// The first pass, where there is a state or periods are of rows: what is already known, and what the order is.
pub(crate) struct Survey<'a> {
    ledger: &'a Ledger,
    /// The rows at the latest time so far, the most of them from the top that are known, and the labelled ones.
    lines: Lines,
    known: u64,
    labelled: u64,
    /// The rows before the latest time.
    earlier: u64,
    instants: Vec<i64>,
}

impl<'a> Survey<'a> {
    pub(crate) fn new(ledger: &'a Ledger) -> Self {
        Self {
            ledger,
            lines: Lines::default(),
            known: 0,
            labelled: 0,
            earlier: 0,
            instants: Vec::new(),
        }
    }

    pub(crate) fn add(
        &mut self,
        clock: &mut Clock,
        target: &Target<'_>,
        times: &[&str],
    ) -> Result<()> {
        for (row, (stamp, scores)) in
            clock.stamps(times)?.into_iter().zip(target.posteriors().rows()).enumerate()
        {
            self.earlier += u64::from(self.ledger.latest > Some(stamp.instant));
            if self.ledger.latest == Some(stamp.instant) {
                self.lines.add(Lines::of_row(stamp.instant, scores));
                self.labelled += u64::from(target.label(row).is_some());
                if self.ledger.knows(self.lines) {
                    self.known = self.lines.count;
                }
            }
            if clock.rows_per_period().is_some() && self.ledger.latest <= Some(stamp.instant) {
                self.instants.push(stamp.instant);
            }
        }
        Ok(())
    }

    pub(crate) fn finish(self, fit: &Fit, clock: &Clock, records: &[Record]) -> Result<Sorter> {
        let mut sorter = Sorter::new(self.ledger, records);
        // Rows that all have labels, of a period that came with none, are those rows again.
        let was_unlabelled = records.last().is_some_and(|record| record.labels.rows == 0.0);
        let are_labels = fit.use_labels
            && was_unlabelled
            && self.known == 0
            && self.labelled == self.lines.count;
        sorter.repeated = if are_labels { self.lines.count } else { self.known };
        sorter.adds_to_latest = self.lines.count > 0 && sorter.repeated == 0;
        // A file with all of the period before is the log again, in which the latest rows have moved.
        if let [.., before, open] = records
            && sorter.adds_to_latest
            && self.earlier >= before.lines.count
        {
            let is_whole = open.lines == self.ledger.all && self.lines.count >= open.lines.count;
            if !is_whole || clock.rows_per_period().is_some() {
                return Err(Error::Overlap);
            }
            sorter.adds_to_latest = false;
            sorter.recounts_open = true;
        }
        if let Some(rows) = clock.rows_per_period() {
            sorter.in_blocks(
                rows,
                records.iter().map(|record| record.lines.count).sum(),
                self.instants,
            );
        }
        Ok(sorter)
    }
}

/// The pass that sums each period's rows.
pub(crate) struct Intake<'a> {
    fit: &'a Fit,
    sorter: Sorter,
    /// By position, starting from the period that was open.
    pub(crate) new: BTreeMap<i64, Tally>,
    /// All the rows, new and old.
    pub(crate) delivery: Lines,
    /// By record.
    pub(crate) old: BTreeMap<usize, (Lines, Labels)>,
    /// The latest time of a new row, and the new rows that have it.
    pub(crate) latest: Option<(i64, Lines)>,
}

impl<'a> Intake<'a> {
    pub(crate) fn new(fit: &'a Fit, sorter: Sorter, open: Option<Tally>) -> Self {
        let new = open
            .filter(|_| !sorter.recounts_open)
            .map(|tally| (ordered(tally.position), tally))
            .into_iter()
            .collect();
        Self { fit, sorter, new, delivery: Lines::default(), old: BTreeMap::new(), latest: None }
    }

    pub(crate) fn add(
        &mut self,
        clock: &mut Clock,
        target: &Target<'_>,
        times: &[&str],
    ) -> Result<()> {
        let Fit { analyzer, gauge, model, use_labels, .. } = self.fit;
        let label = |row: usize| target.label(row).filter(|_| *use_labels);
        if (0..times.len()).any(|row| label(row).is_some() && target.pick_weight(row).is_some()) {
            return Err(Error::PickedRows);
        }
        let mut needed = Vec::new();
        let mut places = Vec::new();
        for (row, (stamp, scores)) in
            clock.stamps(times)?.into_iter().zip(target.posteriors().rows()).enumerate()
        {
            let place = self.sorter.place(stamp).ok_or(Error::RowsChanged)?;
            let line = Lines::of_row(stamp.instant, scores);
            self.delivery.add(line);
            if let Place::Old(record) = place {
                self.old.entry(record).or_default().0.add(line);
            }
            if matches!(place, Place::New(_)) || label(row).is_some() {
                needed.push(row);
                places.push((place, stamp.instant, line));
            }
        }
        if needed.is_empty() {
            return Ok(());
        }
        let scores = target.posteriors().select(&needed)?;
        let cells = analyzer.tests().cells(&scores)?;
        let predicted = scores.predicted();
        let scaled = self.fit.for_model(&scores)?;
        let mut scaled = scaled.iter().flat_map(|rows| rows.rows());
        for (index, calibrated) in
            analyzer.quantifier().source_posteriors(&scores)?.rows().enumerate()
        {
            let (count, weight) = target.count_and_weight(needed[index]);
            let for_model = model.as_ref().zip(scaled.next());
            let labels = match places[index] {
                (Place::Old(record), ..) => &mut self.old.entry(record).or_default().1,
                (Place::New(position), instant, line) => {
                    self.note(instant, line);
                    let tally = self.tally(position)?;
                    tally.lines.add(line);
                    tally.last = tally.last.max(instant);
                    tally.cells.rows += count;
                    tally.cells.by_mass[cells[index]] += count * weight;
                    tally.cells.by_squares[cells[index]] += count * weight * weight;
                    tally.predicted[predicted[index]] += count * weight;
                    let (of_gauge, of_model) = tally.features.split_at_mut(gauge.resting().len());
                    gauge.add(calibrated, count * weight, of_gauge);
                    if let Some((model, row)) = for_model {
                        model.add_features(row, count * weight, of_model);
                    }
                    &mut tally.labels
                }
            };
            if let Some(label) = label(needed[index]).filter(|_| count * weight > 0.0) {
                labels.add(calibrated, label, count, weight);
            }
        }
        Ok(())
    }

    fn note(&mut self, instant: i64, line: Lines) {
        match &mut self.latest {
            Some((latest, lines)) if *latest == instant => lines.add(line),
            Some((latest, _)) if *latest > instant => {}
            _ => self.latest = Some((instant, line)),
        }
    }

    fn tally(&mut self, position: f64) -> Result<&mut Tally> {
        if self.new.len() > MAX_PERIODS {
            return Err(Error::TooManyPeriods { limit: MAX_PERIODS });
        }
        Ok(self.new.entry(ordered(position)).or_insert_with(|| Tally {
            position,
            lines: Lines::default(),
            last: i64::MIN,
            cells: Cells::new(self.fit.analyzer.tests().n_cells()),
            features: vec![0.0; self.fit.resting.len()],
            predicted: vec![0.0; self.fit.gauge.source_prior().len()],
            labels: Labels::default(),
        }))
    }
}
