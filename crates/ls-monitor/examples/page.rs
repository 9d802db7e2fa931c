//! Prints the page for a month in which a class becomes common.

use ls_analyze::{Holdout, Posteriors, Target, Workflow};
use ls_monitor::{Monitor, Result, Settings};

fn main() -> Result<()> {
    let holdout = Holdout::new(Posteriors::binary(&[0.1, 0.9].repeat(500))?, &[0, 1].repeat(500))?;
    let mut monitor = Monitor::new(&Workflow::new().fit(&holdout)?, Settings::new())?;
    for day in 1..=30 {
        let positives = if day < 20 { 20 + day % 5 } else { 60 };
        let scores =
            Posteriors::binary(&[vec![0.9; positives], vec![0.1; 100 - positives]].concat())?;
        monitor.update(&Target::new(&scores), &vec![format!("2026-04-{day:02}"); 100])?;
    }
    println!("{}", monitor.report());
    Ok(())
}
