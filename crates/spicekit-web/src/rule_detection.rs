//! Lets rustc decide whether an extracted value has garde rules.
//!
//! Generated code then stays right when a type gains or loses its rules. Method lookup tries
//! [`WithRules`] first, and reaches [`WithoutRules`] only by taking one more reference.

use garde::Validate;

use crate::{Form, Json, Path, Problem, Query, Validatable};

/// Checks an extracted value if its type has garde rules, and gives `Ok(())` if it has none.
///
/// Rules whose context is not `Default` are a compile error.
///
/// ```compile_fail,E0277
/// struct Limits;
///
/// #[derive(serde::Deserialize, garde::Validate)]
/// #[garde(context(Limits))]
/// struct Line(#[garde(skip)] u32);
///
/// let line = spicekit_web::Json(Line(1));
/// let _ = spicekit_web::validate!(line);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! validate {
    ($extracted:expr) => {{
        #[allow(unused_imports)]
        use $crate::rule_detection::{WithRules as _, WithoutRules as _};
        (&$crate::rule_detection::Candidate(&$extracted))
            .spicekit_rules()
            .check(&$extracted)
    }};
}

/// The value in question.
#[derive(Debug)]
pub struct Candidate<'value, T>(pub &'value T);

/// An extractor of a type with rules, whatever their context.
pub trait HasRules {}

impl<T: Validate> HasRules for Path<T> {}
impl<T: Validate> HasRules for Query<T> {}
impl<T: Validate> HasRules for Json<T> {}
impl<T: Validate> HasRules for Form<T> {}
impl<T: HasRules> HasRules for Option<T> {}

/// The first choice.
pub trait WithRules {
    /// The value is to be checked.
    fn spicekit_rules(&self) -> Rules {
        Rules
    }
}

impl<T: HasRules> WithRules for Candidate<'_, T> {}

/// The second choice.
pub trait WithoutRules {
    /// There is nothing to check.
    fn spicekit_rules(&self) -> NoRules {
        NoRules
    }
}

impl<T> WithoutRules for &Candidate<'_, T> {}

/// Checks a value.
#[derive(Debug)]
pub struct Rules;

impl Rules {
    /// The same as [`validate`](crate::validate()).
    pub fn check(self, extracted: &impl Validatable) -> Result<(), Problem> {
        crate::validate(extracted)
    }
}

/// Accepts any value.
#[derive(Debug)]
pub struct NoRules;

impl NoRules {
    /// Always succeeds.
    pub fn check<T>(self, _extracted: &T) -> Result<(), Problem> {
        Ok(())
    }
}
