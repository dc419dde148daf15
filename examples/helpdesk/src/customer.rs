//! Who is calling. A token's claim `tenant` names the shop, and its subject a person there.

use serde::{Deserialize, Serialize};
use spicekit::{
    agent::{Approvers, Decider, Owner},
    prelude::*,
};

/// A person at one shop. As a run's context it reaches the tools, and the model cannot set it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Customer {
    /// The shop.
    pub tenant: String,
    /// The person, who is someone else than a namesake at another shop.
    pub subject: String,
}

impl Customer {
    /// The bearer of a token.
    pub fn of(caller: &Principal) -> Result<Self, Problem> {
        let tenant = caller.claim("tenant").and_then(|claim| claim.as_str());
        // With a slash in a tenant, two people could be the same owner.
        match tenant.filter(|tenant| !tenant.is_empty() && !tenant.contains('/')) {
            Some(tenant) => Ok(Self {
                tenant: tenant.to_owned(),
                subject: caller.subject().to_owned(),
            }),
            None => Err(Problem::new(StatusCode::FORBIDDEN)
                .with_detail("the token needs a claim `tenant`: a name without a slash")),
        }
    }

    /// Whose runs theirs are.
    pub fn owner(&self) -> Owner {
        format!("{}/{}", self.tenant, self.subject).into()
    }

    /// The staff of their shop, which leaves out themselves.
    pub fn staff(&self) -> Approvers {
        Approvers::role(self.staff_role())
    }

    fn staff_role(&self) -> String {
        format!("staff:{}", self.tenant)
    }
}

/// A role covers all of an agent's runs, so the token's `staff` is narrowed to its own shop.
pub fn decider(caller: &Principal) -> Result<Decider, Problem> {
    let person = Customer::of(caller)?;
    let role = caller.has_role("staff").then(|| person.staff_role());
    Ok(Decider::new(person.owner()).with_roles(role))
}
