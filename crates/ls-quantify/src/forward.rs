/// Writes the methods of [`Quantifier`](crate::Quantifier) for a wrapper, each passed on to the quantifier inside it, as in
/// `forward_quantifier!(self => self.inner)`.
#[macro_export]
macro_rules! forward_quantifier {
    ($this:ident => $inner:expr) => {
        fn estimate(&$this, target: &$crate::Posteriors) -> $crate::Result<$crate::Estimate> {
            $inner.estimate(target)
        }
        fn source_posteriors(&$this, posteriors: &$crate::Posteriors) -> $crate::Result<$crate::Posteriors> {
            $inner.source_posteriors(posteriors)
        }
        fn recalibration(&$this) -> Option<$crate::Recalibration> {
            $inner.recalibration()
        }
        fn fitted_state(&$this) -> Option<$crate::State> {
            $inner.fitted_state()
        }
        fn left_out(&$this) -> Option<(Vec<usize>, Vec<usize>, $crate::Posteriors)> {
            $inner.left_out()
        }
        fn recalibration_by(&$this, by: Option<$crate::CalibratedBy>) -> Option<$crate::Recalibration> {
            $inner.recalibration_by(by)
        }
        fn estimate_and_rescale(&$this, target: &$crate::Posteriors) -> $crate::Result<($crate::Estimate, $crate::Posteriors)> {
            $inner.estimate_and_rescale(target)
        }
        fn encode(&$this, rows: &$crate::Posteriors) -> $crate::Result<$crate::Encoded> {
            $inner.encode(rows)
        }
        fn solve(&$this, summary: &$crate::Summary) -> $crate::Result<$crate::Estimate> {
            $inner.solve(summary)
        }
        fn interval(&$this, summary: &$crate::Summary, estimate: &$crate::Estimate, level: f64) -> $crate::Result<$crate::Interval> {
            $inner.interval(summary, estimate, level)
        }
        fn estimate_with_interval(&$this, target: &$crate::Posteriors, level: f64) -> $crate::Result<($crate::Estimate, $crate::Interval)> {
            $inner.estimate_with_interval(target, level)
        }
        fn solve_in_passes(&$this, pass: &mut $crate::Pass<'_>, level: Option<f64>) -> $crate::Result<($crate::Estimate, Option<$crate::Interval>)> {
            $inner.solve_in_passes(pass, level)
        }
    };
}
