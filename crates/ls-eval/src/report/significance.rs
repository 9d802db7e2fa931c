//! Tests of the reference method against each other one.

use ls_render::{Entry, Table};

use super::units::{Kind, Units};
use crate::results::Results;
use crate::statistics::{corrected_t_test, holm, signed_ranks, wilcoxon};

const SIGNIFICANCE: f64 = 0.05;

/// One method against the reference.
pub(super) struct Test {
    method: usize,
    /// The units on which its error is lower, and higher.
    counts: [usize; 2],
    /// Whether it is ahead, by the statistic that is tested.
    is_better: bool,
    /// After Holm's correction over the methods.
    p_value: f64,
}

pub(super) fn tests(results: &Results, units: &Units) -> Vec<Test> {
    let test = |method: usize| {
        let pairs =
            units.errors.iter().filter_map(|errors| errors[method].zip(errors[results.reference]));
        let (own, reference): (Vec<f64>, Vec<f64>) = pairs.unzip();
        let differences = Vec::from_iter(
            own.iter().zip(&reference).map(|(a, b)| a - b).filter(|&gap| gap != 0.0),
        );
        let lower = differences.iter().filter(|&&gap| gap < 0.0).count();
        let (p_value, statistic): (_, f64) = match units.kind {
            Kind::Splits => (
                corrected_t_test(&own, &reference, results.test_fraction),
                differences.iter().sum(),
            ),
            _ => (wilcoxon(&own, &reference), signed_ranks(&differences).iter().sum()),
        };
        // Too few pairs are no evidence.
        Test {
            method,
            counts: [lower, differences.len() - lower],
            is_better: statistic < 0.0,
            p_value: p_value.unwrap_or(1.0),
        }
    };
    let mut tests = Vec::from_iter(
        (0..results.n_methods).filter(|&method| method != results.reference).map(test),
    );
    let adjusted = holm(&Vec::from_iter(tests.iter().map(|test| test.p_value)));
    tests.iter_mut().zip(adjusted).for_each(|(test, p_value)| test.p_value = p_value);
    tests
}

/// Adds a mark to each method's entry whose errors on these units differ from the reference's.
pub(super) fn mark(results: &Results, units: &Units, entries: &mut [Entry]) {
    for test in tests(results, units).iter().filter(|test| test.p_value < SIGNIFICANCE) {
        entries[test.method].text += if test.is_better { " †" } else { " *" };
    }
}

pub(super) fn legend(results: &Results) -> String {
    format!(
        "On that data set, * is significantly worse than {0} and † significantly better, at the 5% level with Holm's correction. \
         The test is Wilcoxon's over fixed samples or periods, and Nadeau and Bengio's corrected t-test over random splits.",
        results.methods()[results.reference]
    )
}

pub(super) fn table(results: &Results) -> Option<Table> {
    let (methods, units) = (results.methods(), Units::of_all(results));
    let (n_units, reference) = (units.errors.len(), methods[results.reference]);
    if methods.len() < 2 || n_units < 2 {
        return None;
    }
    let row = |Test { method, counts, p_value: p, .. }: Test| {
        let text = if p < 0.001 { format!("{:.0e}", p.max(1e-300)) } else { format!("{p:.3}") };
        let counts = counts.map(|count| Entry::from(count.to_string()));
        (
            methods[method].to_owned(),
            counts.into_iter().chain([Entry { text, is_bold: p < SIGNIFICANCE }]).collect(),
        )
    };
    let test = if units.kind == Kind::Splits {
        "Nadeau and Bengio's corrected t-test"
    } else {
        "Wilcoxon's signed-rank test"
    };
    let mut caption = format!(
        "Each method against {reference}, across {n_units} {}: on how many its error is lower or higher, and the two-sided \
         p-value of {test}, after Holm's correction over these methods. Those under {SIGNIFICANCE} are bold.",
        units.name()
    );
    let least = (methods.len() - 1) as f64 * 0.5f64.powi(n_units.min(100) as i32 - 1);
    caption += match units.kind {
        Kind::DataSets if least >= SIGNIFICANCE => {
            " With so few data sets, no difference can be significant; see the marks in the first table."
        }
        Kind::Batches if least >= SIGNIFICANCE => " With so few, no difference can be significant.",
        Kind::Batches => {
            " The test takes them for independent, which periods in a row may not be, and speaks of this training set only."
        }
        _ => "",
    };
    Some(Table {
        title: "Significance".to_owned(),
        caption,
        header: ["method", "lower", "higher", "p-value"].map(String::from).to_vec(),
        rows: tests(results, &units).into_iter().map(row).collect(),
        text_columns: 1,
    })
}
