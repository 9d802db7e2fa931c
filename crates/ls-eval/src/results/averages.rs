//! Averages that are `None` where there is too little to average.

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

pub(crate) fn standard_error(values: &[f64]) -> Option<f64> {
    let centre = mean(values.iter().copied())?;
    let n = values.len() as f64;
    (n > 1.0).then(|| {
        (values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / (n * (n - 1.0))).sqrt()
    })
}
