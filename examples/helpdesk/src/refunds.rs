//! Paying money back, and the rule for when staff must agree.

use std::{num::NonZeroU32, sync::Arc, time::Duration};

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::Deserialize;
use spicekit::{
    agent::{Ask, Guard, Owner, ToolCall, ToolContext, ToolDefinition, Verdict, parse_arguments},
    prelude::*,
};
use spicekit_sql::{AnyPool, sqlx};

use crate::{customer::Customer, orders::Orders};

/// The settings under `[refunds]`.
#[config(prefix = "refunds")]
pub struct RefundSettings {
    /// The most cents that one order's refunds may add up to without approval.
    #[setting(default = "5000")]
    pub limit: u32,
    /// How long an approval can be given.
    #[setting(default = "3d")]
    pub approval_expiry: Duration,
    /// How long the simulated payment provider takes to confirm.
    #[setting(default = "0s")]
    pub provider_latency: Duration,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "the model would be sent them")]
pub struct NewRefund {
    /// The order's number.
    pub order: u32,
    /// The amount, in cents.
    pub cents: NonZeroU32,
}

/// Pays refunds. The table `payouts` stands in for a payment provider that takes no idempotency
/// key: the money has left before it confirms, and asking twice would pay twice.
#[service]
pub struct Refunds {
    pool: AnyPool,
    settings: Arc<RefundSettings>,
}

impl Refunds {
    /// Says whether it paid. The update checks the amount itself, since two runs may race.
    pub async fn pay(
        &self,
        customer: &Customer,
        refund: &NewRefund,
        approver: Option<&Owner>,
    ) -> sqlx::Result<bool> {
        let (order, cents) = (i64::from(refund.order), i64::from(refund.cents.get()));
        let mut tx = self.pool.begin().await?;
        let updated = sqlx::query(
            "UPDATE orders SET refunded_cents = refunded_cents + $1
             WHERE tenant = $2 AND customer = $3 AND number = $4
             AND refunded_cents + $1 <= paid_cents AND refunded_cents + $1 <= $5",
        )
        .bind(cents)
        .bind(&customer.tenant)
        .bind(&customer.subject)
        .bind(order)
        .bind(approver.map_or(self.settings.limit.into(), |_| i64::MAX))
        .execute(&mut *tx)
        .await?;
        if updated.rows_affected() == 0 {
            return Ok(false);
        }
        sqlx::query("INSERT INTO payouts VALUES ($1, $2, $3, $4)")
            .bind(&customer.tenant)
            .bind(order)
            .bind(cents)
            .bind(approver.map(Owner::to_string))
            .execute(&mut *tx)
            .await?;
        tx.commit().await?;
        tokio::time::sleep(self.settings.provider_latency).await;
        Ok(true)
    }
}

/// Asks the customer's shop before an order's refunds pass the limit. It counts the earlier ones,
/// so splitting a refund gains nothing.
#[component]
pub struct RefundLimit {
    orders: Arc<Orders>,
    settings: Arc<RefundSettings>,
}

impl RefundLimit {
    async fn judge(&self, customer: &Customer, refund: NewRefund) -> Verdict {
        let order = match self.orders.find(customer, refund.order).await {
            Ok(Some(order)) => order,
            Ok(None) => return Verdict::deny("the customer has no such order"),
            Err(_) => return Verdict::deny("the orders cannot be read just now"),
        };
        match order.refunded_cents + i64::from(refund.cents.get()) {
            total if total > order.paid_cents => {
                Verdict::deny("that is more than is left to refund")
            }
            total if total > self.settings.limit.into() => Verdict::Ask(
                Ask::new("the order's refunds would pass the limit")
                    .of(customer.staff())
                    .expiring_after(self.settings.approval_expiry),
            ),
            _ => Verdict::Allow,
        }
    }
}

impl Guard for RefundLimit {
    fn check<'a>(
        &'a self,
        tool: &'a ToolDefinition,
        call: &'a ToolCall,
        context: &'a ToolContext,
    ) -> BoxFuture<'a, Verdict> {
        Box::pin(async move {
            if tool.name() != "refund" {
                return Verdict::Allow;
            }
            match (context.caller(), parse_arguments(call)) {
                (Ok(customer), Ok(refund)) => self.judge(customer, refund).await,
                _ => Verdict::deny("give `order` and `cents`, as whole numbers above zero"),
            }
        })
    }
}
