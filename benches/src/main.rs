//! Our side of each comparison. `peers/main.py` gives it a task as JSON, and arrays as .npy files.

mod arrays;
mod scale;
mod speed;
mod trust;

use std::time::Instant;

use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The median seconds of a run, over at least three runs or as many as fit in the time allowed.
fn seconds<T>(mut work: impl FnMut() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    let mut times = Vec::new();
    while times.len() < 3 || start.elapsed().as_secs_f64() < 0.3 {
        let run = Instant::now();
        std::hint::black_box(work()?);
        times.push(run.elapsed().as_secs_f64());
    }
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2])
}

fn main() -> Result<()> {
    let request: Value = serde_json::from_str(&std::env::args().nth(1).ok_or("run benches/run")?)?;
    let text = |key: &str| request[key].as_str().unwrap_or_default();
    let number = |key: &str| request[key].as_u64().unwrap_or_default() as usize;
    let arrays = arrays::Arrays::new(text("folder"));
    let answer = match text("task") {
        "estimates" => speed::estimates(&arrays, text("method"))?,
        "per-batch" => speed::per_batch(&arrays, text("method"))?,
        "serving" => speed::serving(&arrays, text("method"))?,
        "adapter" => speed::adapter(&arrays)?,
        "learner" => speed::learner(&arrays, text("method"))?,
        "correct" => scale::correct()?,
        "threads" => scale::threads(text("work"))?,
        "growth" => {
            scale::growth(text("work"), number("rows"), number("features"), number("classes"))?
        }
        "coverage" => {
            trust::coverage(&arrays, text("method"), number("holdout_rows"), number("target_rows"))?
        }
        "weights" => trust::weights(&arrays, text("method"), text("design"))?,
        "tests" => {
            trust::tests(&arrays, text("change"), number("holdout_rows"), number("target_rows"))?
        }
        task => return Err(format!("there is no task '{task}'").into()),
    };
    println!("{answer}");
    Ok(())
}
