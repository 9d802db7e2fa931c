//! The action with the least expected cost: `argmin_a Σ_k p(k) cost(k, a)`.

use std::sync::Arc;

use ls_core::{Classes, Label, LabelMatcher};

use crate::error::{Error, Result, check_count};

/// Sums of larger costs could overflow.
const LARGEST: f64 = 1e100;

/// What each action costs, for each true class. Cloning is cheap.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize, serde::Serialize))]
pub struct Costs {
    actions: Arc<[String]>,
    form: Form,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Deserialize, serde::Serialize),
    serde(rename_all = "snake_case")
)]
enum Form {
    /// The actions are the classes, and missing each has a cost.
    Misses(Arc<[f64]>),
    /// A row for each action, and a column for each class.
    Table(Arc<[Vec<f64>]>),
}

impl Costs {
    /// The actions are the classes. Missing a named class has its cost, and any other error costs 1.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownClass`], [`Error::Repeated`] or [`Error::Cost`].
    pub fn of_misses<L: Label>(
        classes: &Classes<L>,
        named: &[(impl AsRef<str>, f64)],
    ) -> Result<Self> {
        let names = names(classes);
        let costs: Vec<f64> =
            by_class(&names, named)?.into_iter().map(|cost| *cost.unwrap_or(&1.0)).collect();
        for (name, &cost) in names.iter().zip(&costs) {
            check_cost(cost, || format!("missing '{name}'"))?;
        }
        Ok(Self { actions: names.into(), form: Form::Misses(costs.into()) })
    }

    /// Any actions, such as a review. Each row is a true class with the cost of each action.
    ///
    /// ```
    /// use ls_decide::{Classes, Costs};
    ///
    /// let rows = [("ok", vec![0.0, 1.0, 10.0]), ("fraud", vec![100.0, 1.0, 0.0])];
    /// let costs = Costs::table(&Classes::new(["ok", "fraud"])?, &["allow", "review", "block"], &rows)?;
    /// assert_eq!(costs.actions()[costs.decide(&[0.5, 0.5])], "review");
    /// # Ok::<(), ls_decide::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`of_misses`](Self::of_misses), [`Error::MissingCosts`], [`Error::Actions`], or a row
    /// of another length.
    pub fn table<L: Label>(
        classes: &Classes<L>,
        actions: &[impl AsRef<str>],
        rows: &[(impl AsRef<str>, Vec<f64>)],
    ) -> Result<Self> {
        let actions: Vec<String> =
            actions.iter().map(|action| action.as_ref().to_owned()).collect();
        if actions.len() < 2 || actions.iter().any(String::is_empty) {
            return Err(Error::Actions);
        }
        let mut seen = std::collections::HashSet::new();
        if let Some(name) = actions.iter().find(|action| !seen.insert(*action)) {
            return Err(Error::Repeated { what: "action", name: name.clone() });
        }
        let names = names(classes);
        let mut table = vec![Vec::new(); actions.len()];
        for (class, row) in names.iter().zip(by_class(&names, rows)?) {
            let row = row.ok_or_else(|| Error::MissingCosts { class: class.clone() })?;
            check_count("costs in each row", actions.len(), row.len())?;
            for (action, &cost) in row.iter().enumerate() {
                check_cost(cost, || format!("'{}' for class '{class}'", actions[action]))?;
                table[action].push(cost);
            }
        }
        Ok(Self { actions: actions.into(), form: Form::Table(table.into()) })
    }

    /// The actions' names.
    pub fn actions(&self) -> &[String] {
        &self.actions
    }

    /// The cheapest action for one row's probabilities. Of equally cheap ones, it is the first.
    pub fn decide(&self, probabilities: &[f64]) -> usize {
        let products = |costs: &[f64]| -> f64 {
            costs.iter().zip(probabilities).map(|(cost, p)| cost * p).sum()
        };
        match &self.form {
            // To name a class saves what it would cost to miss it.
            Form::Misses(costs) => {
                least(costs.iter().zip(probabilities).map(|(cost, p)| -cost * p))
            }
            Form::Table(table) => least(table.iter().map(|costs| products(costs))),
        }
    }

    /// What an action costs for a true class.
    ///
    /// # Panics
    ///
    /// If either is out of range, as indexing does.
    pub fn cost(&self, class: usize, action: usize) -> f64 {
        match &self.form {
            Form::Misses(costs) => costs[class] * f64::from(class != action),
            Form::Table(table) => table[action][class],
        }
    }

    /// Checks that they are for so many classes, as after loading.
    ///
    /// # Errors
    ///
    /// [`Error::Count`].
    pub fn check(&self, n_classes: usize) -> Result<()> {
        let rows: Vec<&[f64]> = match &self.form {
            Form::Misses(costs) => vec![costs],
            Form::Table(table) => table.iter().map(Vec::as_slice).collect(),
        };
        let n_actions =
            if matches!(self.form, Form::Misses(_)) { n_classes } else { rows.len().max(2) };
        check_count("actions", n_actions, self.actions.len())?;
        check_count("costs", rows.len().max(1), rows.len())?;
        rows.iter()
            .try_for_each(|costs| check_count("classes in the costs", n_classes, costs.len()))
    }
}

fn names<L: Label>(classes: &Classes<L>) -> Vec<String> {
    classes.labels().iter().map(ToString::to_string).collect()
}

/// The value that each class is named with, if any.
fn by_class<'a, T>(
    classes: &[String],
    named: &'a [(impl AsRef<str>, T)],
) -> Result<Vec<Option<&'a T>>> {
    let matcher = LabelMatcher::ignoring_case(classes);
    let mut values = vec![None; classes.len()];
    for (name, value) in named {
        let name = name.as_ref().to_owned();
        let Some(class) = matcher.find(&name) else {
            return Err(Error::UnknownClass {
                name,
                classes: classes.iter().take(20).cloned().collect(),
            });
        };
        if values[class].replace(value).is_some() {
            return Err(Error::Repeated { what: "class", name });
        }
    }
    Ok(values)
}

fn check_cost(value: f64, of: impl FnOnce() -> String) -> Result<()> {
    if (0.0..=LARGEST).contains(&value) { Ok(()) } else { Err(Error::Cost { of: of(), value }) }
}

fn least(costs: impl Iterator<Item = f64>) -> usize {
    let mut best = (0, f64::INFINITY);
    for (action, cost) in costs.enumerate() {
        if cost < best.1 {
            best = (action, cost);
        }
    }
    best.0
}
