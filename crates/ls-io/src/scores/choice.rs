//! Which of a table's possible layouts it has. Where two are left, that is an error which names both.

use super::binder::Binder;
use super::candidates::Known;
use super::evidence::{Evidence, Sample};
use super::layout::{Form, Layout, Naming, SUM_TOLERANCE};
use super::names::is_score_name;
use crate::classes::ClassIndex;
use crate::error::{Error, ErrorKind, Result, listed, quoted};
use crate::options::Setting;

/// Fewer labels than this may fail to confirm even a fair classifier.
const FEWEST_LABELS: usize = 50;

/// Decisions cannot have come from scores that have under this share of their correlation with the labels.
const LEAST_OF_DECISIONS: f64 = 0.75;

/// An error names so many layouts.
const SHOWN: usize = 4;

impl Binder<'_> {
    /// The candidates that the first rows do not rule out, and that no column named for a class outranks.
    pub(super) fn shortlist(&self, known: Known<'_>) -> Vec<Layout> {
        let all = self.candidates(known);
        let best =
            all.iter().filter(|layout| !layout.has_verdicts()).map(|layout| layout.naming).max();
        let is_alone = all.len() == 1 && all[0].naming > Naming::Nothing;
        let (mut valid, invalid): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|layout| is_alone || layout.decodes(self.table));
        let scores = Vec::from_iter(valid.iter().filter(|layout| !layout.has_verdicts()).cloned());
        // What the names point to is not passed over for its values. Reading it will say what is wrong with them.
        let is_meant = |layout: &Layout| {
            Some(layout.naming) == best
                && layout.naming > Naming::Nothing
                && !scores.iter().any(|other| other.naming == layout.naming)
                && !valid.iter().any(|other| {
                    other.naming > Naming::Nothing && other.form.columns() == layout.form.columns()
                })
        };
        if let Some(layout) = invalid.into_iter().find(is_meant) {
            return vec![layout];
        }
        let is_used = |column: usize| {
            let is_in = |layout: &Layout| layout.form.columns().contains(&column);
            scores.iter().any(is_in)
        };
        valid.retain(|layout| !matches!(layout.form, Form::Verdicts(column) if is_used(column)));
        let named = Vec::from_iter(scores.iter().filter(|layout| layout.naming == Naming::Classes));
        valid.retain(|layout| named.is_empty() || named.iter().any(|other| other.overlaps(layout)));
        valid
    }

    /// The layout that the names point to, where there are no labels to ask.
    pub(super) fn by_names(&self, mut all: Vec<Layout>, classes: &ClassIndex) -> Result<Layout> {
        let is_named = |layout: &Layout| layout.naming > Naming::Nothing;
        if all.iter().any(|layout| !layout.has_verdicts()) {
            all.retain(|layout| {
                !layout.has_verdicts() || (is_named(layout) && !self.holds_decisions(layout))
            });
        }
        let scores = Vec::from_iter(
            all.iter().filter(|layout| is_named(layout) && !layout.has_verdicts()).cloned(),
        );
        if !scores.is_empty() {
            // The name of a column of classes does not say that the score beside it is that class's.
            let is_rival = |layout: &Layout| {
                layout.form.positive().is_some()
                    && scores.iter().any(|other| other.overlaps(layout))
            };
            all.retain(|layout| !layout.has_verdicts() && (is_named(layout) || is_rival(layout)));
        } else if all.iter().all(Layout::has_verdicts) && all.iter().any(is_named) {
            all.retain(is_named);
        }
        self.only(all, classes)
    }

    /// The layout that the names and the labels agree on. `draw` reads the labelled rows.
    pub(super) fn by_labels(
        &self,
        known: Known<'_>,
        draw: impl FnOnce() -> Result<Sample>,
    ) -> Result<Layout> {
        let (Known::Classes(classes) | Known::Labels(classes)) = known;
        let all = self.shortlist(known);
        if all.is_empty()
            || matches!(&all[..], [one] if one.naming > Naming::Nothing && !one.is_class_open)
        {
            return self.only(all, classes);
        }
        let sample = draw()?;
        let mut tried =
            Vec::from_iter(all.iter().map(|layout| self.tried(layout.clone(), &sample)));
        tried.sort_by(|a, b| b.1.correlation.abs().total_cmp(&a.1.correlation.abs()));

        // Readings of the same cells compete.
        let loses = |(index, (layout, evidence)): (usize, &(Layout, Evidence))| {
            let wins = |(place, (other, own)): (usize, &(Layout, Evidence))| {
                other.overlaps(layout)
                    && (own.beats(evidence) || (place < index && own.equals(evidence)))
            };
            tried.iter().enumerate().any(wins)
        };
        let mut left =
            Vec::from_iter(tried.iter().enumerate().filter(|&one| !loses(one)).map(|(_, one)| one));

        // A name stands until the labels confirm another name. What has no name needs the labels, if they are enough.
        let is_named = |one: &(Layout, Evidence)| one.0.naming > Naming::Nothing;
        let is_settled = left.iter().any(|one| is_named(one) && one.1.is_confirmed);
        let has_more = left.iter().any(|one| is_named(one) || !one.0.has_verdicts());
        let has_name = left.iter().any(|one| is_named(one) && !one.0.has_verdicts());
        left.retain(|one| {
            let is_excused = sample.n_rows() < FEWEST_LABELS
                && !if one.0.has_verdicts() { has_more } else { has_name };
            one.1.is_confirmed || (!is_settled && (is_named(one) || is_excused))
        });
        if left.is_empty() {
            return Err(self.undecided(&all, "the labels confirm no layout; they could be read as"));
        }
        let kept = left.iter().filter(|one| !left.iter().any(|other| self.outranks(other, one)));
        let layout = self.only(kept.map(|one| one.0.clone()).collect(), classes)?;
        self.warn_of_unused_scores(&layout);
        Ok(layout)
    }

    fn tried(&self, mut layout: Layout, sample: &Sample) -> (Layout, Evidence) {
        let mut evidence = sample.evidence(&layout, self.table);
        if let Form::Score { column, positive } = layout.form {
            if layout.is_class_open && evidence.is_confirmed {
                layout.is_class_open = false;
                layout.form = Form::Score {
                    column,
                    positive: positive ^ usize::from(evidence.correlation < 0.0),
                };
                evidence = sample.evidence(&layout, self.table);
            }
            // A holdout has rows of both classes, so scores that are all high may be confidences, whatever their name.
            let is_high = !self.table.input.options().logits
                && sample.n_rows() >= FEWEST_LABELS
                && sample.least(column, self.table) >= 0.5;
            if is_high
                && layout.naming == Naming::Scores
                && !self.is_stated
                && self.free.len() + usize::from(self.spare.is_some()) > 1
            {
                layout.naming = Naming::Nothing;
            }
        }
        (layout, evidence)
    }

    /// Whether one reading leaves no room for another.
    fn outranks(&self, (one, own): &(Layout, Evidence), (other, its): &(Layout, Evidence)) -> bool {
        let (is_named, has_name) = (one.naming > Naming::Nothing, other.naming > Naming::Nothing);
        let (own_fit, its_fit) = (own.correlation.abs(), its.correlation.abs());
        match (one.has_verdicts(), other.has_verdicts()) {
            (true, false) => false,
            (false, true) if is_named && own.is_confirmed => true,
            (false, true)
                if self.holds_decisions(other)
                    || one.form.class_columns() == other.form.columns() =>
            {
                !its.is_confirmed || own_fit > LEAST_OF_DECISIONS * its_fit
            }
            (false, true) => !has_name && own_fit >= its_fit,
            _ => is_named && !has_name && own_fit >= its_fit && !one.overlaps(other),
        }
    }

    /// A confidence in percent is no probability, and would be passed over without a word.
    fn warn_of_unused_scores(&self, layout: &Layout) {
        let Form::Verdicts(used) = layout.form else { return };
        let is_unused =
            |&&i: &&usize| i != used && is_score_name(self.name(i)) && self.table.is_numeric(i);
        if let Some(&column) = self.free.iter().find(is_unused) {
            let pair =
                self.layout(Form::Paired(vec![(used, column)]), &layout.classes, Naming::Scores);
            let advice = match pair.decodes(self.table) {
                true => format!(
                    "if each is the probability of the class beside it, pass {}",
                    pair.choices(self.table)[0]
                ),
                false => "if it is in percent, divide it by 100".to_owned(),
            };
            let (unused, used) = (quoted(self.name(column)), quoted(self.name(used)));
            self.table.input.warn(format_args!(
                "{unused} was not read as probabilities, so only {used} was used; {advice}"
            ));
        }
    }

    fn only(&self, mut all: Vec<Layout>, classes: &ClassIndex) -> Result<Layout> {
        match all.len() {
            0 => Err(self.unbound(classes)),
            1 => Ok(all.remove(0)),
            _ => Err(self.undecided(&all, "its scores could be")),
        }
    }

    /// An error that gives each layout with the settings that state it.
    pub(super) fn undecided(&self, all: &[Layout], problem: &str) -> Error {
        let choice = |layout: &Layout| {
            format!(
                "{} (pass {})",
                layout.describe(self.table),
                layout.choices(self.table).join(" or ")
            )
        };
        let choices = Vec::from_iter(all.iter().take(SHOWN).map(choice));
        self.table
            .input
            .error(ErrorKind::Ambiguous, format_args!("{problem} {}", choices.join(", or ")))
    }

    /// Refuses a single score whose class nothing has told.
    pub(super) fn with_its_class(&self, layout: Layout) -> Result<Layout> {
        let (Form::Score { column, .. }, true) = (&layout.form, layout.is_class_open) else {
            return Ok(layout);
        };
        let choices =
            self.table.input.choices(Setting::Positive, layout.classes.names.iter().rev());
        let message = format_args!("say which class this is the probability of, with {choices}");
        Err(self.table.column_error(ErrorKind::Ambiguous, *column, message))
    }

    fn unbound(&self, classes: &ClassIndex) -> Error {
        let (table, input) = (self.table, &self.table.input);
        let has_column =
            |class: &&String| table.names.iter().any(|name| name.contains(class.as_str()));
        let len = self.scores.iter().find_map(|&column| self.first_list(column)?.len());
        let problem = match (len, classes.names.iter().find(|class| !has_column(class))) {
            (Some(len), _) => {
                format!("there are vectors of {len} scores for {} classes", classes.len())
            }
            (_, Some(class)) if table.has_header => {
                format!("there is no probability column for class {}", quoted(class))
            }
            _ => format!("there is not one score for each of the {} classes", classes.len()),
        };
        let values = Vec::from_iter(table.sample_numbers(0));
        let adds_up = |item: &[f64]| (item.iter().sum::<f64>() - 1.0).abs() <= SUM_TOLERANCE;
        let is_flat = table.width() == 1
            && values.len() >= classes.len()
            && values.chunks_exact(classes.len().max(1)).all(adds_up);
        let stated = table.find_each(&input.options().score_columns);
        let scaled = (0..table.width()).find(|&column| {
            (stated.contains(&column) || table.name_has(column, &["score", "prob", "risk"]))
                && !table.is_share(column)
                && table.sample_numbers(column).all(|value| value >= 0.0)
        });
        let advice = match (&self.fractions()[..], &self.class_columns(classes, false)[..]) {
            _ if is_flat => format!(
                "if each item's scores are in consecutive rows, pass {}",
                input.advice(&[(Setting::Stacked, "")])
            ),
            _ if len.is_some_and(|len| ClassIndex::numbered(len).are_positions(classes)) => {
                format!(
                    "to use only some of them, give their positions from 0, as in {}",
                    input.advice(&[(Setting::Classes, classes.names.join(","))])
                )
            }
            (&[score], &[class, ..]) if table.is_share(score) => {
                let pair = self.layout(Form::Paired(vec![(class, score)]), classes, Naming::Scores);
                format!(
                    "if each row is one item with one of its scores, pass {}",
                    pair.choices(table)[0]
                )
            }
            _ if scaled.is_some() => format!(
                "the numbers in {} go past 1; if they are the scores, divide them by the top of their scale",
                listed(&Vec::from_iter(scaled.map(|column| table.names[column].clone())))
            ),
            _ => format!(
                "name the scores' columns with {} and their classes with {}, or a judge's column with {}",
                input.setting(Setting::ScoreColumns),
                input.setting(Setting::Classes),
                input.setting(Setting::Verdict)
            ),
        };
        input.error(
            ErrorKind::Columns,
            format_args!("{problem} among the columns {}; {advice}", listed(&table.names)),
        )
    }
}
