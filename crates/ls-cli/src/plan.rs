//! The flags that ask for decisions and sets.

use std::path::PathBuf;

use clap::Args;
use ls_analyze::{Analyzer, Costs, Error, Goal, Plan};
use ls_core::Classes;
use ls_io::CostTable;

use crate::failure::{Failure, Result, about, usage};
use crate::flags::{level, named_number};
use crate::help;
use crate::inputs::Inputs;

#[derive(Args)]
#[command(next_help_heading = help::DECIDING)]
pub struct CostFlags {
    /// Missing this class costs N, and any other error 1. Repeatable. The output gains `decision`
    #[arg(long, value_name = "CLASS=N", value_parser = named_number, allow_hyphen_values = true)]
    cost: Vec<(String, f64)>,

    /// A table of costs, with a row for each true class and a column for each action
    #[arg(long, value_name = "FILE", conflicts_with = "cost")]
    costs: Option<PathBuf>,
}

impl CostFlags {
    pub fn read(&self, inputs: &mut Inputs, classes: &Classes<String>) -> Result<Option<Costs>> {
        let Some(path) = &self.costs else {
            let costs = (!self.cost.is_empty()).then(|| Costs::of_misses(classes, &self.cost));
            return costs.transpose().map_err(usage("--cost"));
        };
        let file = inputs.open_table(path)?;
        let table = CostTable::read(&file)?;
        Ok(Some(Costs::table(classes, &table.actions, &table.rows).map_err(about(file.name()))?))
    }
}

#[derive(Args)]
#[command(next_help_heading = help::DECIDING)]
pub struct PlanFlags {
    #[command(flatten)]
    costs: CostFlags,

    /// Of two classes, flag the positive one from the lowest score that reaches this precision
    #[arg(long, value_name = "RATE", value_parser = level, conflicts_with_all = ["cost", "costs", "recall"])]
    precision: Option<f64>,

    /// The same, from the highest score that reaches this recall
    #[arg(long, value_name = "RATE", value_parser = level, conflicts_with_all = ["cost", "costs"])]
    recall: Option<f64>,

    /// The output gains `set`: classes, among which is the true one for this share of the rows
    #[arg(long, value_name = "LEVEL", value_parser = level)]
    sets: Option<f64>,

    /// Reach that share within each class, which needs no estimate of the mix
    #[arg(long, requires = "sets")]
    per_class: bool,

    /// Print the expected precision, recall and F1 of each class
    #[arg(long)]
    pub performance: bool,
}

impl PlanFlags {
    /// The flags, on top of a plan that was saved.
    pub fn read(
        &self,
        inputs: &mut Inputs,
        classes: &Classes<String>,
        mut plan: Plan,
    ) -> Result<Plan> {
        if let Some(costs) = self.costs.read(inputs, classes)? {
            plan = plan.with_costs(costs);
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

pub fn planned(analyzer: &Analyzer, plan: Plan) -> Result<Analyzer> {
    analyzer.with_plan(plan).map_err(|error| match error {
        Error::NoPositiveClass { .. } => Failure::Usage(format!("{error}, with --positive")),
        Error::NeedsProbabilities { .. } => Failure::Data(NO_PROBABILITIES.to_owned()),
        _ => error.into(),
    })
}

pub const NO_PROBABILITIES: &str = "there are only predicted labels, and a correction or a decision needs probabilities; --method auto learns them";
