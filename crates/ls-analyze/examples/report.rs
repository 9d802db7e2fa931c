//! All that `labelshift estimate --by day --count n` gives, and one row served from the saved fit.

use ls_analyze::{Analyzer, Holdout, Posteriors, Result, RowWeights, Target, Workflow};

fn main() -> Result<()> {
    let labels: Vec<usize> = (0..400).map(|row| row % 2).collect();
    let scores: Vec<f64> =
        (0..400).map(|row| 0.3 * f64::from(row % 2) + f64::from(row) / 600.0).collect();
    let analyzer = Workflow::new().fit(&Holdout::new(Posteriors::binary(&scores)?, &labels)?)?;

    let scores = Posteriors::binary(&[0.2, 0.8, 0.2, 0.8])?;
    let target = Target::new(&scores)
        .groups(["mon", "mon", "tue", "tue"])?
        .weights(RowWeights::counts(vec![30.0, 30.0, 10.0, 50.0])?)?;
    let analysis = analyzer.analyze(&target)?;
    for report in analysis.reports() {
        println!("{}", report.to_json());
    }

    let bytes = analyzer.with_corrections(analysis.corrections().clone()).to_bytes()?;
    let loaded = Analyzer::from_bytes(&bytes)?;
    println!("{:.3?}", loaded.corrections()?.of_group(Some("tue"))?.correct_row(&[0.5, 0.5])?);
    Ok(())
}
