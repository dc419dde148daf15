//! The description of one setting.

use std::fmt;

use super::Binder;

/// One key that an application reads.
///
/// Write it as a literal that ends in `..Setting::DEFAULT`: the compiler decodes such constants
/// without running them.
#[derive(Clone, Copy)]
pub struct Setting {
    /// The dotted, kebab-case key, such as `payments.api-key`.
    pub key: &'static str,
    /// The environment variable that sets it.
    pub variable: &'static str,
    /// The Rust type as the user wrote it, for messages.
    pub type_name: &'static str,
    /// The value when no source gives one, written as it would be in a variable.
    pub default: Option<&'static str>,
    /// Whether it is an error to have neither a value nor a default.
    pub required: bool,
    /// Whether the value is always kept out of reports.
    pub secret: bool,
    /// What the setting does.
    pub about: &'static str,
    /// Validates a setting that no bean binds, before construction. See [`check`](super::check).
    pub check: Option<fn(&mut Binder<'_>, &Setting)>,
    /// Makes every literal end in `..Setting::DEFAULT`, so that fields can be added.
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

impl Setting {
    /// The base of every literal.
    pub const DEFAULT: Setting = Setting {
        key: "",
        variable: "",
        type_name: "",
        default: None,
        required: false,
        secret: false,
        about: "",
        check: None,
        __non_exhaustive: (),
    };
}

impl fmt::Debug for Setting {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let default = self
            .default
            .map(|text| if self.secret { "<redacted>" } else { text });
        formatter
            .debug_struct("Setting")
            .field("key", &self.key)
            .field("variable", &self.variable)
            .field("type_name", &self.type_name)
            .field("default", &default)
            .field("required", &self.required)
            .field("secret", &self.secret)
            .finish_non_exhaustive()
    }
}
