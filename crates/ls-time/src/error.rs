use crate::reader::DateOrder;

/// The result of reading a time.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a text was not read as a time.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("the time '{text}' is no number, and no date in a known form")]
    #[non_exhaustive]
    Unknown { text: String },

    #[error("the time '{text}' is not in the format '{format}', or that has no year")]
    #[non_exhaustive]
    Format { text: String, format: String },

    #[error(
        "the date '{text}' could have {} first, and no other date shows which",
        if .orders.contains(&DateOrder::YearFirst) { "the day, the month or the year" } else { "the day or the month" }
    )]
    #[non_exhaustive]
    DateOrder { text: String, orders: Vec<DateOrder> },

    /// `formats` are those that read it, the likeliest first.
    #[error("the time '{text}' could be {readings}")]
    #[non_exhaustive]
    Ambiguous { text: String, readings: &'static str, formats: &'static [&'static str] },

    #[error("'{text}' is no order of dates; give dmy, mdy or ymd")]
    #[non_exhaustive]
    Setting { text: String },
}

impl Error {
    /// The message, and the settings that would settle the matter. `setting` writes a setting, which is `time_format` or
    /// `date_order`, with its value as the program's users would type it.
    pub fn with_advice(&self, setting: impl Fn(&str, &str) -> String) -> String {
        let choices = |name, values: &[&str]| {
            Vec::from_iter(values.iter().map(|value| setting(name, value))).join(" or ")
        };
        match self {
            Self::Unknown { .. } => {
                format!("{self}; give its pattern, as in {}", setting("time_format", "%d|%m|%Y"))
            }
            Self::DateOrder { orders, .. } => {
                let names = Vec::from_iter(orders.iter().map(|order| order.name()));
                format!("{self}; pass {}", choices("date_order", &names))
            }
            Self::Ambiguous { formats, .. } => {
                format!("{self}; pass {}", choices("time_format", formats))
            }
            Self::Format { .. } | Self::Setting { .. } => self.to_string(),
        }
    }
}
