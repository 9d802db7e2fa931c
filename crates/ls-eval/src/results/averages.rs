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

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    let last = values.len().checked_sub(1)?;
    Some(f64::midpoint(values[last / 2], values[last.div_ceil(2)]))
}
