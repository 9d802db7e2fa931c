/// An axis of a [`Chart`](crate::Chart): its range, and the labels along it.
#[derive(Clone, Debug)]
pub struct Axis {
    pub(crate) title: String,
    pub(crate) low: f64,
    pub(crate) high: f64,
    pub(crate) ticks: Vec<(f64, String)>,
    /// Whether each tick is a name that must be shown.
    pub(crate) is_named: bool,
}

impl Axis {
    /// Numbers, between round ends that take in all these values.
    pub fn numbers(values: impl IntoIterator<Item = f64>) -> Self {
        Self::rounded(values, 1.0, "")
    }

    /// In the same way, shares from 0 to 1 as percentages.
    pub fn percent(values: impl IntoIterator<Item = f64>) -> Self {
        Self::rounded(values.into_iter().map(|share| share.clamp(0.0, 1.0)), 100.0, "%")
    }

    /// Names at 0, 1, 2 and so on, which are all shown. On a vertical axis the first is at the top.
    pub fn named(names: impl IntoIterator<Item: Into<String>>) -> Self {
        let ticks = Vec::from_iter(
            names.into_iter().enumerate().map(|(slot, name)| (slot as f64, name.into())),
        );
        let high = ticks.len().max(1) as f64 - 0.5;
        Self { title: String::new(), low: -0.5, high, ticks, is_named: true }
    }

    /// Labels at rising positions, such as dates, of which only as many are shown as fit.
    pub fn sequence(ticks: Vec<(f64, String)>) -> Self {
        let [first, last] =
            [ticks.first(), ticks.last()].map(|tick| tick.map_or(0.0, |tick| tick.0));
        let margin = if last > first { 0.03 * (last - first) } else { 1.0 };
        Self {
            title: String::new(),
            low: first - margin,
            high: last + margin,
            ticks,
            is_named: false,
        }
    }

    /// The same axis, with a title.
    #[must_use]
    pub fn titled(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Its two ends.
    pub fn ends(&self) -> [f64; 2] {
        [self.low, self.high]
    }

    /// How far along it a value is, from 0 to 1.
    pub(crate) fn share(&self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low)
    }

    /// The labels show `scale` times each value.
    fn rounded(values: impl IntoIterator<Item = f64>, scale: f64, suffix: &str) -> Self {
        let values = Vec::from_iter(
            values.into_iter().map(|value| scale * value).filter(|value| value.is_finite()),
        );
        let [low, high] =
            [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick).unwrap_or(0.0));
        let rough = if high - low > 1e-9 * high.abs() { (high - low) / 6.0 } else { 0.01 * scale };
        let unit = 10f64.powf(rough.log10().floor());
        let step =
            unit * [1.0, 2.0, 5.0].into_iter().find(|digit| digit * unit >= rough).unwrap_or(10.0);
        let last = (high / step - 1e-9).ceil() as i64;
        let first = (low / step + 1e-9).floor() as i64;
        // A single value gets one step, on the side of 0.
        let (first, last) =
            if last > 0 { (first.min(last - 1), last) } else { (first, last.max(first + 1)) };
        let decimals = (-step.log10() - 1e-9).ceil().max(0.0) as usize;
        let tick = |index: i64| {
            let value = index as f64 * step;
            (value / scale, format!("{value:.decimals$}{suffix}").replace('-', "−"))
        };
        let ticks = (first..=last).map(tick).collect();
        Self {
            title: String::new(),
            low: tick(first).0,
            high: tick(last).0,
            ticks,
            is_named: false,
        }
    }
}
