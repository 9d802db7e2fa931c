//! The warnings that both families give, and their stored form.

use ls_core::ClassId;
use ls_store::State;

use crate::error::Result;
use crate::warning::{Warning, WarningKind};

/// A batch needs this many rows, and at least one per class, to show a class mix.
const FEWEST_TARGET_ROWS: usize = 20;

pub(crate) fn few_rows_warning(effective_rows: f64, n_classes: usize) -> Option<Warning> {
    let n_rows = effective_rows.round() as usize;
    (n_rows < FEWEST_TARGET_ROWS.max(n_classes)).then(|| {
        let rows = if n_rows == 1 { "row is" } else { "rows are" };
        let message = format_args!(
            "{n_rows} target {rows} too few to show the mix of {n_classes} classes; \
             estimate from the whole batch at once"
        );
        Warning::new(WarningKind::TooFewRows, message)
    })
}

/// Adds the warnings of a fit to its state.
pub(super) fn with_warnings(state: State, warnings: &[Warning]) -> State {
    let part = |warning: &Warning| {
        State::of_kind(warning.kind().name())
            .with_indices("classes", warning.classes().iter().map(ClassId::index))
            .with_text("message", &warning.to_string())
    };
    state.with_parts("warnings", warnings.iter().map(part))
}

pub(super) fn restore_warnings(state: &State, classes: &[ClassId]) -> Result<Vec<Warning>> {
    let mut warnings = Vec::new();
    for part in state.parts("warnings")? {
        let name = part.kind()?;
        let kind = WarningKind::OF_METHODS.into_iter().find(|kind| kind.name() == name);
        let named = part.indices("classes", classes.len())?;
        let named = named.into_iter().map(|class| classes[class].clone()).collect();
        warnings.push(Warning::from_parts(
            kind.unwrap_or(WarningKind::Other),
            named,
            part.text("message")?,
        ));
    }
    Ok(warnings)
}
