/// Why a regression could not be fitted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Quantify(#[from] ls_quantify::Error),

    #[error(
        "the covariate '{covariate}' needs a value for each of the {rows} rows: a finite number, one of its categories, or none"
    )]
    #[non_exhaustive]
    Values { covariate: String, rows: usize },

    #[error(
        "no row has a label, and a regression on the scores alone would take the classifier's errors for effects; \
         label the rows that pick chooses"
    )]
    NoLabels,

    #[error("no labelled row has a value for every covariate; leave out a covariate that has gaps")]
    NoCompleteRows,

    #[error(
        "most labels are none of the classes; spell them as the classes are, and leave a cell empty where there is no label"
    )]
    MostlyUnknown,

    #[error(
        "every row has a label, and either all or none are of the class, so its share depends on nothing"
    )]
    ConstantOutcome,

    #[error(
        "the covariate '{covariate}' is the same in every row, so it has no effect to estimate; leave it out"
    )]
    #[non_exhaustive]
    Constant { covariate: String },

    #[error(
        "'{covariate}' has {categories} categories, which takes the model past the limit of {limit} terms; \
         merge its categories, or leave it out"
    )]
    #[non_exhaustive]
    TooManyTerms { covariate: String, categories: usize, limit: usize },

    #[error(
        "the term '{term}' follows from the terms before it in the labelled rows; leave one of them out, or label more rows"
    )]
    #[non_exhaustive]
    Collinear { term: String },

    #[error(
        "a model of {terms} terms needs more {units} than that, and there are {found}; label more, or leave out covariates"
    )]
    #[non_exhaustive]
    TooFewLabels { terms: usize, units: &'static str, found: usize },

    #[error(
        "'{category}' has fewer than two {units}; label more of its rows, merge it with another category, or leave the covariate out"
    )]
    #[non_exhaustive]
    RareCategory { category: String, units: &'static str },

    #[error(
        "a coefficient would rest on one labelled row alone, whose covariates are unlike all the others'; label more rows"
    )]
    OneRow,

    #[error(
        "the labelled rows are no random sample, since their scores or covariates are unlike the others'; label the rows \
         that pick chooses. If you drew them with unequal chances, give each one over its chance in a column pick_weight"
    )]
    LabelsNotRandom,

    #[error(
        "the logistic model has no finite coefficients, since the class is estimated to be absent or certain for some \
         values of the covariates; use the linear model, or label more rows"
    )]
    Separation,

    #[error(
        "the numbers of '{term}' are too large or too small to compute with; give them in other units"
    )]
    #[non_exhaustive]
    Scale { term: String },
}
