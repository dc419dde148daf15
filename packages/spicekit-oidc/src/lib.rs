//! Bearer authentication against an OpenID Connect provider.
//!
//! Install the package, and set `oidc.issuer` and `oidc.audience`. A request with a valid JSON Web
//! Token then has a [`Principal`](spicekit::web::Principal), for `#[authorize]` and for handlers.
//! A request with no token passes on anonymously, and one with a bad token gets 401.
//!
//! ```
//! spicekit::stack! {
//!     pub Platform {
//!         install spicekit_oidc;
//!     }
//! }
//! # fn main() {}
//! ```

#![warn(missing_debug_implementations)]

mod authenticator;
mod claims;
mod crypto;
mod development;
mod error;
mod keys;
mod middleware;
mod settings;
mod verifier;
mod warning;

pub use authenticator::Authenticator;
pub use error::{SetupError, TokenError};
pub use middleware::oidc_authentication;
pub use settings::OidcSettings;
use spicekit::stack::{Argument, Form, Package, Provides, ValueKind};

/// The manifest.
pub const PACKAGE: Package = Package {
    id: "oidc",
    version: "0.1.0",
    provides: &[Provides::Service("bearer-authentication")],
    forms: &[Form {
        name: "defaults",
        about: "The defaults of the package's settings.",
        arguments: &[Argument {
            name: "only_when_serving",
            about: "For a runner: needs no issuer and fetches no key unless it serves.",
            kind: ValueKind::Flag,
            ..Argument::DEFAULT
        }],
        ..Form::DEFAULT
    }],
    ..Package::DEFAULT
};
