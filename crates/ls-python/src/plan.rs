//! Decisions and sets: what Python asks for, and what it gets.

use ls_analyze::{Analyzer, CorrectedRows, Costs, Goal, Plan};
use ls_core::ndarray::Array2;
use pyo3::prelude::*;

type Table = (Vec<String>, Vec<(String, Vec<f64>)>);

/// The attributes of Python's `Wanted`.
#[derive(FromPyObject)]
pub struct Wanted {
    cost: Option<Vec<(String, f64)>>,
    table: Option<Table>,
    precision: Option<f64>,
    recall: Option<f64>,
    sets: Option<f64>,
    per_class: bool,
}

impl Wanted {
    /// On top of any plan that was saved.
    pub fn plan(&self, analyzer: &Analyzer) -> ls_analyze::Result<Plan> {
        let mut plan = analyzer.plan().clone();
        if let Some(named) = &self.cost {
            plan = plan.with_costs(Costs::of_misses(analyzer.classes(), named)?);
        }
        if let Some((actions, rows)) = &self.table {
            plan = plan.with_costs(Costs::table(analyzer.classes(), actions, rows)?);
        }
        if let Some(goal) = self.precision.map(Goal::Precision).or(self.recall.map(Goal::Recall)) {
            plan = plan.with_goal(goal);
        }
        if let Some(level) = self.sets {
            plan = plan.with_sets(level, self.per_class);
        }
        Ok(plan)
    }
}

/// Each row's decision, as a position among the actions that come first.
pub fn decisions(corrected: &CorrectedRows) -> Option<(Vec<&str>, Vec<usize>)> {
    let mut actions = Vec::new();
    let mut positions = Vec::new();
    for decision in corrected.decisions() {
        let decision = decision?;
        let position =
            actions.iter().position(|&action| action == decision).unwrap_or(actions.len());
        actions.extend((position == actions.len()).then_some(decision));
        positions.push(position);
    }
    Some((actions, positions))
}

/// Whether each row's set has each class.
pub fn sets(corrected: &CorrectedRows, n_classes: usize) -> Option<Array2<bool>> {
    let sets = corrected.sets();
    let mut members = Array2::from_elem((sets.len(), n_classes), false);
    for (row, set) in sets.into_iter().enumerate() {
        for class in set? {
            members[[row, class]] = true;
        }
    }
    Some(members)
}
