//! A protocol as the command line and experiment files write it.

use std::fmt;
use std::str::FromStr;

use ls_core::Prior;
use ls_quantify::Spec;

use crate::error::{Error, Result};
use crate::protocol::{Protocol, Shift};

/// Reads `uniform`, `natural`, `grid:points=11`, `dirichlet:alpha=0.1`, `knock-out:fraction=0.5`,
/// `tweak-one:share=0.9`, `minority:classes=2:share=0.001`, `periods:source=0.35:rows=10000`
/// or `fixed:priors=0.1 0.9/0.5 0.5`.
impl FromStr for Protocol {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(text).map_err(|problem| Error::Spec { spec: text.to_owned(), problem })
    }
}

fn parse(text: &str) -> Result<Protocol, String> {
    fn needed<T: FromStr>(spec: &mut Spec<'_>, key: &'static str) -> Result<T, String> {
        spec.take(key)?
            .ok_or_else(|| format!("it needs a setting, as in {}:{key}=...", spec.name()))
    }
    let mut spec = Spec::parse(text)?;
    let protocol = match spec.name() {
        "uniform" | "upp" => Protocol::uniform(),
        "natural" | "npp" => Protocol::natural(),
        "grid" | "app" => Protocol::grid(spec.take("points")?.unwrap_or(21)),
        "dirichlet" => Protocol::dirichlet(needed(&mut spec, "alpha")?),
        "knock-out" => Protocol::knock_out(needed(&mut spec, "fraction")?),
        "tweak-one" => Protocol::tweak_one(needed(&mut spec, "share")?),
        "minority" => Protocol::minority(needed(&mut spec, "classes")?, needed(&mut spec, "share")?),
        "periods" => Protocol::periods(spec.take("source")?.unwrap_or(0.35), spec.take("rows")?.unwrap_or(usize::MAX)),
        "fixed" => Protocol::fixed(needed::<String>(&mut spec, "priors")?.split('/').map(prior).collect::<Result<Vec<_>, _>>()?),
        _ => return Err("the protocols are uniform, natural, grid, dirichlet, knock-out, tweak-one, minority, fixed and periods".to_owned()),
    };
    spec.finish().map(|()| protocol)
}

fn prior(text: &str) -> Result<Prior, String> {
    let shares = text.split([' ', ',']).filter(|share| !share.is_empty());
    let shares: Vec<f64> = shares
        .map(|share| share.parse().map_err(|_| format!("'{share}' is not a number")))
        .collect::<Result<_, _>>()?;
    Prior::new(shares).map_err(|error| error.to_string())
}

impl Protocol {
    pub(crate) fn shift_name(&self) -> String {
        match &self.shift {
            Shift::Dirichlet { alpha: 1.0 } => "uniform".to_owned(),
            Shift::Natural => "natural".to_owned(),
            Shift::Grid { points } => format!("grid:points={points}"),
            Shift::Dirichlet { alpha } => format!("dirichlet:alpha={alpha}"),
            Shift::KnockOut { fraction } => format!("knock-out:fraction={fraction}"),
            Shift::TweakOne { share } => format!("tweak-one:share={share}"),
            Shift::Minority { classes, share } => {
                format!("minority:classes={classes}:share={share}")
            }
            Shift::Periods { source, source_rows: usize::MAX } => {
                format!("periods:source={source}")
            }
            Shift::Periods { source, source_rows } => {
                format!("periods:source={source}:rows={source_rows}")
            }
            Shift::Fixed(priors) => {
                let text =
                    |prior: &Prior| prior.iter().map(f64::to_string).collect::<Vec<_>>().join(" ");
                format!("fixed:priors={}", priors.iter().map(text).collect::<Vec<_>>().join("/"))
            }
        }
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Shift::Periods { .. } = self.shift {
            return write!(f, "{}; each later period is one batch", self.shift_name());
        }
        let each = if self.is_listed() { " per prior" } else { "" };
        let counts = if self.is_iid { "drawn" } else { "rounded" };
        write!(
            f,
            "{}; {} batches{each} of {} rows; class counts {counts}",
            self.shift_name(),
            self.n_repeats(),
            self.batch_size
        )
    }
}
