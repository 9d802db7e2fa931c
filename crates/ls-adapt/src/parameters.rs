use serde::Serialize;

/// What a built-in classifier has learnt, from which a saved model is made. It is opaque; a
/// wrapper around such a classifier passes it on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Parameters(pub(crate) String);

impl Parameters {
    /// The JSON object `{kind: model}`, as a saved model holds it.
    pub(crate) fn new(kind: &str, model: &impl Serialize) -> Self {
        let json = serde_json::to_string(model).expect("plain data serialises");
        Self(format!("{{\"{kind}\":{json}}}"))
    }
}

impl std::fmt::Debug for Parameters {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Parameters").finish_non_exhaustive()
    }
}
