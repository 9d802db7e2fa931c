/// Which of a method's calibrations an estimate's weights apply to, where the method has several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CalibratedBy {
    /// Temperature scaling, which leaves each row's most probable class as it is.
    Temperature,
    /// Bias-corrected temperature scaling.
    Bcts,
    /// The method's model of each class's scores.
    Likelihood,
}

impl CalibratedBy {
    /// The variant in snake case, as JSON reports and stored files give it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Temperature => "temperature",
            Self::Bcts => "bcts",
            Self::Likelihood => "likelihood",
        }
    }

    /// The variant with this name.
    pub fn named(name: &str) -> Option<Self> {
        [Self::Temperature, Self::Bcts, Self::Likelihood].into_iter().find(|by| by.name() == name)
    }
}
