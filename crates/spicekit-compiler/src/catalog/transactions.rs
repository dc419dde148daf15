//! Reads the transactions of routes.

use spicekit_sdk::Kind;
use spicekit_source::{
    ItemId, Type,
    syntax::{Signature, TypeSyntaxKind},
};

use super::{Catalog, injection::Wanted};
use crate::{
    codes::Code,
    known,
    model::{Access, Dependency, RouteArgument},
};

pub(super) const TRANSACTION: Code = Code {
    id: "spice.route.transaction",
    explanation: "A `transactional` route takes its transaction as one `&mut` parameter, such as \
        `&mut PgTransaction`, and no other route takes any. The transaction is begun by the bean \
        of the type `Transactions<T>`, which a `#[qualifier(\"…\")]` on the parameter can choose.",
};

impl<'a> Catalog<'a> {
    /// Reads a handler's `&mut T` parameter.
    pub(super) fn transaction_argument(
        &mut self,
        handler: ItemId,
        wanted: Wanted<'a>,
        transaction: &Type,
    ) -> Option<RouteArgument> {
        let Some(found) = self.on_item(handler, Kind::Transaction).next() else {
            let diagnostic = TRANSACTION.error(
                &self.context.site(handler, wanted.ty.span),
                "only a transaction can be taken as `&mut`",
            );
            return self.context.reject(diagnostic.help("if this is one, mark the route `#[transactional]`; take a bean as `&T` or `Arc<T>`"));
        };
        let ty = self.handle_type(handler, "Transactions", transaction.clone())?;
        let source = Dependency {
            access: Access::Borrowed,
            name: Some("transactions".to_owned()),
            ..self.inject(handler, wanted, &ty)?
        };
        Some(RouteArgument::Transaction {
            source: source.into(),
            isolation: found.values.text("isolation").map(str::to_owned),
            read_only: found.values.flag("read_only"),
        })
    }

    /// Whether a route runs in a transaction.
    pub(super) fn check_transaction(
        &self,
        handler: ItemId,
        arguments: &[RouteArgument],
    ) -> Option<bool> {
        let Some(found) = self.on_item(handler, Kind::Transaction).next() else {
            return Some(false);
        };
        let (message, help) = match arguments
            .iter()
            .filter(|argument| matches!(argument, RouteArgument::Transaction { .. }))
            .count()
        {
            1 => return Some(true),
            0 => (
                "this route does not take its transaction, so its queries would run outside it",
                "add a parameter such as `tx: &mut PgTransaction`, and run the queries on it",
            ),
            _ => (
                "two transactions cannot commit as one",
                "keep one, and inject `Transactions<T>` to run the other by hand",
            ),
        };
        self.context
            .reject(TRANSACTION.error(&found.site, message).help(help))
    }

    pub(super) fn returns_result(&self, handler: ItemId, signature: &Signature) -> bool {
        let Some(output) = &signature.output else {
            return false;
        };
        match (
            self.context.program.resolve_type(handler, output),
            &output.kind,
        ) {
            (Ok(ty), _) => known::peel_result(&ty).1,
            // `Result<impl IntoResponse, E>` has no key.
            (Err(_), TypeSyntaxKind::Path(path)) => path.last_name().ends_with("Result"),
            _ => false,
        }
    }
}
