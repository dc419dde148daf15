use std::panic::{AssertUnwindSafe, catch_unwind};

use spicekit_core::{Lazy, Provider, Slot, wiring};

use crate::{
    probe::Probe,
    shop::{Named, Part, builder},
};

#[tokio::test(start_paused = true)]
async fn an_overridden_trait_builds_neither_its_bean_nor_what_only_that_needed() {
    let probe = Probe::with(&[]);
    let shop = builder(&probe)
        .overrides(|beans| beans.smtp_as_mailer.set(Part::fake("outbox")))
        .passive()
        .build()
        .await
        .unwrap();
    shop.start().await.unwrap();
    assert_eq!(
        probe.take(),
        [
            "new database",
            "new orders",
            "start database",
            "start orders"
        ]
    );
    let beans = shop.components();
    assert_eq!(beans.smtp_as_mailer.borrowed().name(), "outbox");
    assert!(beans.templates.try_get().is_none());
    let panic = catch_unwind(AssertUnwindSafe(|| beans.templates.get()))
        .err()
        .unwrap();
    let message = format!(
        "`{}` was not built, because an override replaced it or everything that needs it; use `try_get`, or override this bean too",
        std::any::type_name::<std::sync::Arc<Part>>()
    );
    assert_eq!(panic.downcast_ref(), Some(&message));
}

#[tokio::test(start_paused = true)]
async fn an_overridden_bean_is_also_its_trait_view() {
    let shop = builder(&Probe::with(&[]))
        .overrides(|beans| beans.smtp.set(Part::fake("outbox")))
        .build()
        .await
        .unwrap();
    assert_eq!(shop.components().smtp_as_mailer.get().name(), "outbox");
}

#[tokio::test(start_paused = true)]
async fn deferred_beans_are_overridden_with_ready_handles() {
    let probe = Probe::with(&[]);
    let builder = builder(&probe).overrides(|beans| {
        beans.report.set(Lazy::ready(Part::fake("fake report")));
        beans.cart.set(Provider::shared(Part::fake("fake cart")));
    });
    let shop = builder.build().await.unwrap();
    probe.take();
    let beans = shop.components();
    assert_eq!(
        beans.report.get().get().await.unwrap().name(),
        "fake report"
    );
    assert_eq!(
        beans.cart.get().acquire().await.unwrap().name(),
        "fake cart"
    );
    let scope = shop.scopes().open(None);
    scope.resolve(&beans.checkout.get()).await.unwrap();
    assert_eq!(probe.take(), ["new trace 1", "new checkout 1"]);
}

#[test]
fn a_root_is_wanted_unless_a_view_is_overridden_and_a_pinned_bean_always_is() {
    let [root, pinned, mut view] = [(); 3].map(|()| Slot::<std::sync::Arc<Part>>::default());
    view.set(Part::fake("fake"));
    wiring::root(&root, &[&view]);
    wiring::pin(&pinned);
    wiring::pin(&view);
    assert_eq!(
        [&root, &pinned, &view].map(|slot| slot.is_needed()),
        [false, true, false]
    );
}
