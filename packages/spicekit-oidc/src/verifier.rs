//! Checks one token.
//!
//! The token's header is not trusted. It only picks among the provider's keys and the allowed
//! algorithms, and the two must fit each other. Keys that it carries or points to are ignored.

use std::{sync::Arc, time::Duration};

use jsonwebtoken::{Algorithm, Validation, errors::ErrorKind};
use spicekit::web::Principal;

use crate::{
    OidcSettings, SetupError, TokenError,
    claims::ClaimPaths,
    crypto,
    keys::{ALGORITHMS, KeyCache},
};

const LONGEST_TOKEN: usize = 16 * 1024;
const LONGEST_LEEWAY: Duration = Duration::from_secs(300);
const REQUIRED_CLAIMS: [&str; 4] = ["exp", "iss", "aud", "sub"];

pub(crate) struct Verifier {
    pub(crate) keys: Arc<KeyCache>,
    /// One for each allowed algorithm, since jsonwebtoken refuses a list that mixes families.
    validations: Vec<Validation>,
    paths: ClaimPaths,
}

impl Verifier {
    pub(crate) fn new(
        issuer: &str,
        settings: &OidcSettings,
        keys: KeyCache,
    ) -> Result<Self, SetupError> {
        if settings.audience.is_empty() || settings.audience.iter().any(String::is_empty) {
            let fault = "is required: set SPICE_OIDC_AUDIENCE to this service's name at the \
                provider, or tokens for any other service would pass";
            return Err(SetupError::setting("oidc.audience", fault));
        }
        if settings.leeway > LONGEST_LEEWAY {
            return Err(SetupError::setting("oidc.leeway", "must be at most 5m"));
        }
        let validation = |algorithm| {
            let mut validation = Validation::new(algorithm);
            validation.set_required_spec_claims(&REQUIRED_CLAIMS);
            validation.set_issuer(&[issuer]);
            validation.set_audience(&settings.audience);
            validation.validate_nbf = true;
            validation.leeway = settings.leeway.as_secs();
            validation
        };
        crypto::ensure_backend();
        Ok(Self {
            keys: Arc::new(keys),
            validations: allowed(settings)?.into_iter().map(validation).collect(),
            paths: ClaimPaths {
                roles: settings.role_claims.clone(),
                scopes: settings.scope_claims.clone(),
            },
        })
    }

    pub(crate) async fn verify(&self, token: &[u8]) -> Result<Principal, TokenError> {
        if token.len() > LONGEST_TOKEN {
            return Err(TokenError::TooLong);
        }
        let header = jsonwebtoken::decode_header(token).map_err(|_| TokenError::Malformed)?;
        let validation = (self.validations.iter())
            .find(|validation| validation.algorithms == [header.alg])
            .ok_or(TokenError::Algorithm)?;
        let key = self.keys.find(header.kid.as_deref(), header.alg).await?;
        let token = jsonwebtoken::decode(token, &key, validation);
        (self.paths).principal(token.map_err(|error| refusal(error.kind()))?.claims)
    }
}

fn allowed(settings: &OidcSettings) -> Result<Vec<Algorithm>, SetupError> {
    let Some(names) = &settings.algorithms else {
        return Ok(ALGORITHMS.to_vec());
    };
    let supported = |name: &String| name.parse().ok().filter(|it| ALGORITHMS.contains(it));
    let algorithms: Option<Vec<_>> = names.iter().map(supported).collect();
    algorithms.filter(|list| !list.is_empty()).ok_or_else(|| {
        let fault = "must list some of RS256, RS384, RS512, PS256, PS384, PS512, ES256, ES384 \
            and EdDSA";
        SetupError::setting("oidc.algorithms", fault)
    })
}

/// Drops jsonwebtoken's own message, which may quote the token.
fn refusal(error: &ErrorKind) -> TokenError {
    match error {
        ErrorKind::InvalidSignature => TokenError::Signature,
        ErrorKind::ExpiredSignature => TokenError::Expired,
        ErrorKind::ImmatureSignature => TokenError::NotYetValid,
        ErrorKind::InvalidIssuer => TokenError::Issuer,
        ErrorKind::InvalidAudience => TokenError::Audience,
        ErrorKind::MissingRequiredClaim(name) | ErrorKind::InvalidClaimFormat(name) => {
            let mut known = REQUIRED_CLAIMS.into_iter().chain(["nbf"]);
            (known.find(|known| known == name)).map_or(TokenError::Malformed, TokenError::Claim)
        }
        _ => TokenError::Malformed,
    }
}
