//! Typed settings from layered sources.
//!
//! [`Sources`] lists where values come from. [`Settings::resolve`] matches them against the
//! application's [`Setting`]s, so that each key keeps its last value and that value's [`Origin`].
//! A [`Binder`] then decodes the values and collects every problem into one [`SettingsError`].
//!
//! No error holds a value, and no `Debug` output holds a secret.
//!
//! ```
//! use spicekit_core::settings::{Setting, Settings, Sources};
//! use std::time::Duration;
//!
//! const TIMEOUT: Setting = Setting {
//!     key: "payments.timeout",
//!     variable: "SPICE_PAYMENTS_TIMEOUT",
//!     type_name: "Duration",
//!     default: Some("5s"),
//!     ..Setting::DEFAULT
//! };
//!
//! let sources = Sources::default().with_toml("application.toml", "payments.timeout = '2m'");
//! let settings = Settings::resolve(&[&[TIMEOUT]], &sources);
//! assert_eq!(settings.get::<Duration>(&TIMEOUT)?, Duration::from_secs(120));
//! assert_eq!(settings.report()[0].source.to_string(), "application.toml:1");
//! # Ok::<(), spicekit_core::settings::SettingsError>(())
//! ```

mod binder;
mod decode;
mod decode_access;
mod decode_error;
mod error;
mod layering;
mod resolved;
mod secret;
mod setting;
mod sources;
#[cfg(test)]
mod tests;
mod value;

#[doc(hidden)]
pub use binder::{Binder, check};
pub use error::{SettingsError, SettingsProblem};
pub use resolved::{ReportEntry, ReportedValue, Settings};
pub use secret::Secret;
#[doc(hidden)]
pub use setting::Setting;
pub use sources::{Origin, Sources};
