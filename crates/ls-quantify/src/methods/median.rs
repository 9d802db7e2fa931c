/// The median, or `None` of no values.
pub(super) fn median(mut values: Vec<f64>) -> Option<f64> {
    let last = values.len().checked_sub(1)?;
    let mut nth = |index| *values.select_nth_unstable_by(index, f64::total_cmp).1;
    Some(f64::midpoint(nth(last / 2), nth(last.div_ceil(2))))
}
