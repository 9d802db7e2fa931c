//! Methods that are made of others: an ensemble, and each class against the rest.

use std::sync::Arc;

use ls_core::{Posteriors, Prior};
use ls_kernels::{median, mix, try_map_indices};
use ls_store::State;

use crate::calibration::Recalibration;
use crate::encoded::Encoded;
use crate::error::{Error, Result, check_setting};
use crate::estimate::Estimate;
use crate::family::{FitId, Prediction};
use crate::holdout::Holdout;
use crate::interval::{Covers, Interval};
use crate::passes::Pass;
use crate::quantifier::{Method, Quantifier};
use crate::requirements::Requirements;
use crate::separability::Separability;
use crate::summary::Summary;
use crate::warning::{Warning, WarningKind};

/// The mean or the median of several methods' shares for each class, scaled to sum to 1.
///
/// Its interval is the same average of theirs. Its correction does not calibrate.
///
/// ```
/// use ls_quantify::{Cc, Ensemble, Holdout, Method, Pacc, Posteriors};
///
/// let holdout = Holdout::new(Posteriors::binary(&[0.25, 0.75])?, &[0, 1])?;
/// let ensemble = Ensemble::mean().with(Cc::new()).with(Pacc::new()).fit(&holdout)?;
/// // CC says 1, and PACC 0.75.
/// let estimate = ensemble.estimate(&Posteriors::binary(&[0.625])?)?;
/// assert!((estimate.target_prior()[1] - 0.875).abs() < 1e-12);
/// # Ok::<(), ls_quantify::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Ensemble {
    rule: Rule,
    members: Vec<Arc<dyn Method>>,
}

/// A method for two classes, run on each class's score against the rest. The shares are scaled to sum to 1.
///
/// The rest change their looks when their own mix does. So it is biased, and its interval covers only
/// sampling noise.
#[derive(Clone, Debug)]
pub struct OneVsAll<M>(M);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Rule {
    Mean,
    Median,
    OneVsAll,
}

const RULES: [Rule; 3] = [Rule::Mean, Rule::Median, Rule::OneVsAll];

impl Ensemble {
    /// An ensemble by the mean, with no members yet.
    pub fn mean() -> Self {
        Self { rule: Rule::Mean, members: Vec::new() }
    }

    /// An ensemble by the median, with no members yet.
    pub fn median() -> Self {
        Self { rule: Rule::Median, ..Self::mean() }
    }

    /// Adds a member.
    #[must_use]
    pub fn with(mut self, method: impl Method + 'static) -> Self {
        self.members.push(Arc::new(method));
        self
    }
}

impl Method for Ensemble {
    fn fit(&self, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
        self.check_settings()?;
        let members =
            try_map_indices(self.members.len(), |member| self.members[member].fit(holdout))?;
        Combined::boxed(fit_id(holdout, self), holdout, self.rule, members)
    }

    fn requirements(&self) -> Requirements {
        let none = Requirements::moments(Prediction::Hard);
        self.members.iter().fold(none, |all, member| all.and(member.requirements()))
    }

    fn check_settings(&self) -> Result<()> {
        check_setting("the number of members", 0.0, !self.members.is_empty(), "at least 1")?;
        self.members.iter().try_for_each(Method::check_settings)
    }

    fn definition(&self) -> String {
        format!(
            "{:?} of {:?}",
            self.rule,
            Vec::from_iter(self.members.iter().map(Method::definition))
        )
    }
}

impl<M: Method> OneVsAll<M> {
    /// Wraps a method. Each class in turn is its second class.
    pub fn new(method: M) -> Self {
        Self(method)
    }
}

impl<M: Method> Method for OneVsAll<M> {
    fn fit(&self, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
        let members = try_map_indices(holdout.n_classes(), |class| {
            self.0.fit(&against_rest(holdout, class)?)
        })?;
        Combined::boxed(fit_id(holdout, self), holdout, Rule::OneVsAll, members)
    }

    fn requirements(&self) -> Requirements {
        self.0.requirements().for_each_class()
    }

    fn check_settings(&self) -> Result<()> {
        self.0.check_settings()
    }

    fn definition(&self) -> String {
        format!("one against all by {}", self.0.definition())
    }
}

fn fit_id(holdout: &Holdout, method: &dyn Method) -> FitId {
    FitId::new(holdout, "combined", &[mix(0, method.definition().bytes().map(u64::from))])
}

fn scores_of(rows: &Posteriors, class: usize) -> Result<Posteriors> {
    Ok(Posteriors::binary(&Vec::from_iter(rows.rows().map(|row| row[class])))?)
}

fn against_rest(holdout: &Holdout, class: usize) -> Result<Holdout> {
    let labels = Vec::from_iter(holdout.labels().iter().map(|&label| usize::from(label == class)));
    Holdout::new(scores_of(holdout.posteriors(), class)?, &labels)?
        .with_train_prior(Prior::binary(holdout.train_prior()[class])?)
}

struct Combined {
    fit: FitId,
    holdout: Holdout,
    rule: Rule,
    members: Vec<Box<dyn Quantifier>>,
    recalibration: Recalibration,
    /// About the classes, where the members know them only as one and the rest.
    warnings: Vec<Warning>,
}

impl Combined {
    fn boxed(
        fit: FitId,
        holdout: &Holdout,
        rule: Rule,
        members: Vec<Box<dyn Quantifier>>,
    ) -> Result<Box<dyn Quantifier>> {
        let recalibration = Recalibration::moving_to(holdout, holdout.label_prior())?;
        let warnings = if rule == Rule::OneVsAll {
            Separability::new(holdout, Prediction::Soft).warnings()
        } else {
            Vec::new()
        };
        Ok(Box::new(Self { fit, holdout: holdout.clone(), rule, members, recalibration, warnings }))
    }

    /// Each class's number, from each member's numbers.
    fn pooled<'a>(&self, of_members: impl Iterator<Item = &'a [f64]> + Clone) -> Vec<f64> {
        let of_class = |class: usize| of_members.clone().map(move |shares| shares[class]);
        let classes = 0..self.holdout.n_classes();
        match self.rule {
            Rule::Mean => {
                classes.map(|k| of_class(k).sum::<f64>() / self.members.len() as f64).collect()
            }
            Rule::Median => classes.filter_map(|k| median(of_class(k))).collect(),
            Rule::OneVsAll => of_class(1).collect(),
        }
    }

    fn estimate_from(&self, estimates: &[Estimate]) -> Result<Estimate> {
        let width = if self.rule == Rule::OneVsAll { 2 } else { self.holdout.n_classes() };
        let fits = estimates.iter().all(|estimate| estimate.target_prior().len() == width);
        crate::error::check_usable("a member's estimate", fits, "a share for each class")?;
        let source = self.holdout.label_prior().clone();
        let shares =
            self.pooled(estimates.iter().map(|estimate| estimate.target_prior().as_slice()));
        let is_empty = shares.iter().all(|&share| share == 0.0);
        let message = "every class came out as absent, so the estimate is just the holdout's mix";
        let target = if is_empty { source.clone() } else { Prior::from_counts(shares)? };
        let inherited = estimates
            .iter()
            .flat_map(Estimate::warnings)
            .filter(|warning| self.rule != Rule::OneVsAll || warning.classes().is_empty());
        Ok(Estimate::from_prior(source, target)?
            .with_warnings(inherited.chain(&self.warnings).cloned())
            .with_warnings(is_empty.then(|| Warning::new(WarningKind::Other, message))))
    }

    fn interval_from(&self, intervals: &[Interval], estimate: &Estimate) -> Result<Interval> {
        let shares = estimate.target_prior();
        self.holdout.check_classes("the estimate", shares.len())?;
        let lower = self.pooled(intervals.iter().map(Interval::lower));
        let upper = self.pooled(intervals.iter().map(Interval::upper));
        let is_biased = self.rule == Rule::OneVsAll
            || intervals.iter().any(|one| one.covers() == Covers::SamplingNoise);
        let interval = Interval::new(
            intervals[0].level(),
            lower.iter().zip(shares.iter()).map(|(low, share)| low.min(*share)).collect(),
            upper
                .iter()
                .zip(shares.iter())
                .map(|(high, share)| high.max(*share).min(1.0))
                .collect(),
            if is_biased { Covers::SamplingNoise } else { Covers::PopulationPrior },
        )?;
        Ok(intervals[0].limited_by().into_iter().fold(interval, Interval::limited))
    }
}

impl Quantifier for Combined {
    fn estimate(&self, target: &Posteriors) -> Result<Estimate> {
        self.solve(&self.encode(target)?.summarize_all())
    }

    fn source_posteriors(&self, posteriors: &Posteriors) -> Result<Posteriors> {
        self.recalibration.apply(posteriors)
    }

    fn recalibration(&self) -> Option<Recalibration> {
        Some(self.recalibration.clone())
    }

    fn fitted_state(&self) -> Option<State> {
        let members: Option<Vec<State>> =
            self.members.iter().map(Quantifier::fitted_state).collect();
        Some(
            State::of_kind("combined")
                .with_word("fit", self.fit.0)
                .with_word("rule", self.rule as u64)
                .with_parts("members", members?),
        )
    }

    fn encode(&self, rows: &Posteriors) -> Result<Encoded> {
        self.holdout.check_target(rows)?;
        let encode = |(class, member): (usize, &dyn Quantifier)| match self.rule {
            Rule::OneVsAll => member.encode(&scores_of(rows, class)?),
            _ => member.encode(rows),
        };
        Ok(Encoded::parts(
            self.fit,
            rows.n_rows(),
            self.members.iter().map(Box::as_ref).enumerate().map(encode).collect::<Result<_>>()?,
        ))
    }

    fn solve(&self, summary: &Summary) -> Result<Estimate> {
        let parts = self.members.iter().zip(summary.parts(self.fit, self.members.len())?);
        self.estimate_from(
            &parts.map(|(member, part)| member.solve(part)).collect::<Result<Vec<_>>>()?,
        )
    }

    fn interval(&self, summary: &Summary, estimate: &Estimate, level: f64) -> Result<Interval> {
        let parts = self.members.iter().zip(summary.parts(self.fit, self.members.len())?);
        let intervals =
            parts.map(|(member, part)| member.interval(part, &member.solve(part)?, level));
        self.interval_from(&intervals.collect::<Result<Vec<_>>>()?, estimate)
    }

    fn solve_in_passes(
        &self,
        pass: &mut Pass<'_>,
        level: Option<f64>,
    ) -> Result<(Estimate, Option<Interval>)> {
        pass(&[])?.mean(self.fit, 1)?;
        let solve = |(index, member): (usize, &dyn Quantifier)| {
            member.solve_in_passes(&mut |point| pass(&[&[index as f64], point].concat()), level)
        };
        let (estimates, intervals): (Vec<_>, Vec<_>) =
            self.members.iter().map(Box::as_ref).enumerate().map(solve).collect::<Result<_>>()?;
        let estimate = self.estimate_from(&estimates)?;
        let intervals: Option<Vec<Interval>> = intervals.into_iter().collect();
        let interval =
            intervals.map(|intervals| self.interval_from(&intervals, &estimate)).transpose()?;
        Ok((estimate, interval))
    }
}

/// `restore` restores a member.
pub(crate) fn restore(
    state: &State,
    holdout: &Holdout,
    restore: fn(&State, &Holdout) -> Result<Box<dyn Quantifier>>,
) -> Result<Box<dyn Quantifier>> {
    let rule = *RULES.get(state.word("rule")? as usize).ok_or_else(|| State::damaged("rule"))?;
    let parts = state.parts("members")?;
    State::check(
        "members",
        !parts.is_empty() && (rule != Rule::OneVsAll || parts.len() == holdout.n_classes()),
    )?;
    let member = |(class, part)| match rule {
        Rule::OneVsAll => restore(part, &against_rest(holdout, class)?),
        _ => restore(part, holdout),
    };
    let members = parts.iter().enumerate().map(member).collect::<Result<_, Error>>()?;
    Combined::boxed(FitId(state.word("fit")?), holdout, rule, members)
}
