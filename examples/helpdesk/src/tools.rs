//! The agent's tools: the service's own beans, called as the customer whose run it is.

use std::sync::Arc;

use spicekit::{agent::NoArguments, prelude::*};

use crate::{
    orders::Orders,
    refunds::{NewRefund, Refunds},
};

/// List the customer's orders, with what was paid and refunded.
#[tool(effect = read_only, replay = safe, capabilities = ["network.read"])]
pub struct ListOrders {
    orders: Arc<Orders>,
}

impl TypedTool for ListOrders {
    type Arguments = NoArguments;

    async fn call(
        &self,
        _: NoArguments,
        context: &ToolContext,
    ) -> Result<ToolResult, ExecutionError> {
        match self.orders.latest(context.caller()?).await {
            Ok(orders) => Ok(ToolResult::json(&orders)),
            Err(error) => Err(context
                .failure("the orders cannot be read")
                .with_source(error)),
        }
    }
}

/// Pay back part or all of one of the customer's orders.
#[tool(effect = mutating, replay = unsafe, capabilities = ["network.access"])]
pub struct Refund {
    refunds: Arc<Refunds>,
}

impl TypedTool for Refund {
    type Arguments = NewRefund;

    async fn call(
        &self,
        refund: NewRefund,
        context: &ToolContext,
    ) -> Result<ToolResult, ExecutionError> {
        let approver = context
            .approvals()
            .first()
            .map(|approval| &approval.decided_by.id);
        match self.refunds.pay(context.caller()?, &refund, approver).await {
            Ok(true) => Ok(ToolResult::text(format!("refunded {} cents", refund.cents))),
            Ok(false) => Ok(ToolResult::problem(
                "nothing was paid, as the order has just changed",
            )),
            // A connection that is lost during the commit leaves no way to tell.
            Err(error) => Err(context
                .failure("the payment was not confirmed")
                .with_source(error)
                .uncertain()),
        }
    }
}
