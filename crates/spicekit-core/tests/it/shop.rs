//! The fixture: `orders` needs `database`, `dyn Mailer` and the deferred beans, and only `smtp`
//! needs `templates`. A listener serves them.

use std::{
    process::ExitCode,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use spicekit_core::{
    Application, ApplicationBuilder, CancellationToken, Cleanup, Host, Lazy, Provider, Slot,
    wiring::{self, Assembly, Binder, Cause, Lifetime, Owner, Service, ServiceContext, Setting},
};

use crate::probe::{Fault, Probe};

pub(crate) trait Named: Send + Sync {
    fn name(&self) -> &str;
}

/// Every bean. It is not `Debug`, as no handle may ask for that.
pub(crate) struct Part {
    name: String,
    probe: Arc<Probe>,
}

impl Named for Part {
    fn name(&self) -> &str {
        &self.name
    }
}

impl Part {
    pub(crate) fn fake(name: &str) -> Arc<Self> {
        Arc::new(Self {
            name: name.into(),
            probe: Arc::default(),
        })
    }

    async fn new(name: String, probe: Arc<Probe>) -> anyhow::Result<(Self, Cleanup)> {
        probe.step(&format!("new {name}")).await?;
        let (step, cleaned) = (format!("cleanup {name}"), Arc::clone(&probe));
        let cleanup = Cleanup::new(async move {
            cleaned.step(&step).await?;
            Ok(())
        });
        Ok((Self { name, probe }, cleanup))
    }

    async fn hook(&self, role: &str, token: CancellationToken) -> anyhow::Result<()> {
        self.probe
            .cancellable_step(&format!("{role} {}", self.name), token)
            .await
    }

    async fn run(&self, host: Host) -> anyhow::Result<ExitCode> {
        self.probe
            .record(format!("arguments {:?}", host.arguments()));
        if host.arguments() == ["serve"] {
            host.serve().await;
        }
        self.hook("run", host.cancellation()).await?;
        Ok(host
            .arguments()
            .first()
            .and_then(|code| code.parse::<u8>().ok())
            .unwrap_or(0)
            .into())
    }
}

struct Listener(Arc<Probe>, Arc<OnceLock<ServiceContext>>);

impl Service for Listener {
    async fn start(&mut self, context: ServiceContext) -> Result<(), Cause> {
        self.0
            .cancellable_step("start listener", context.cancellation())
            .await?;
        context.report("listening on the fixture");
        self.1.set(context).unwrap();
        Ok(())
    }

    async fn stop(&mut self, deadline: CancellationToken) -> Result<(), Cause> {
        assert!(!self.1.get().unwrap().readiness().is_ready());
        Ok(self.0.cancellable_step("stop listener", deadline).await?)
    }
}

const GREETING: Setting = Setting {
    key: "shop.greeting",
    variable: "SPICE_SHOP_GREETING",
    type_name: "String",
    default: Some("hello"),
    about: "What customers read first.",
    ..Setting::DEFAULT
};

const TOKEN: Setting = Setting {
    key: "shop.token",
    variable: "SPICE_SHOP_TOKEN",
    type_name: "Secret<String>",
    required: true,
    secret: true,
    ..Setting::DEFAULT
};

#[derive(Debug, Default)]
pub(crate) struct Components<const RUNNER: bool = false> {
    pub(crate) probe: Slot<Arc<Probe>>,
    pub(crate) greeting: Slot<Arc<String>>,
    pub(crate) token: Slot<Lazy<String>>,
    pub(crate) database: Slot<Arc<Part>>,
    pub(crate) templates: Slot<Arc<Part>>,
    pub(crate) smtp: Slot<Arc<Part>>,
    pub(crate) smtp_as_mailer: Slot<Arc<dyn Named>>,
    pub(crate) report: Slot<Lazy<Part>>,
    pub(crate) workspace: Slot<Provider<Part>>,
    pub(crate) cart: Slot<Provider<Part>>,
    pub(crate) trace: Slot<Provider<Part>>,
    /// A request bean that needs `trace` and `cart`.
    pub(crate) checkout: Slot<Provider<Part>>,
    pub(crate) orders: Slot<Arc<Part>>,
}

impl<const RUNNER: bool> wiring::Wiring for Components<RUNNER> {
    type Http = Arc<OnceLock<ServiceContext>>;
    const NAME: &'static str = "shop";
    const VERSION: &'static str = "1.2.3";
    const RUNNER: bool = RUNNER;
    const SETTINGS: &'static [&'static [Setting]] = &[wiring::SETTINGS, &[GREETING, TOKEN]];

    fn demand(&self) {
        wiring::root(&self.orders, &[]);
        wiring::needs(
            &self.orders,
            &[
                &self.greeting,
                &self.token,
                &self.database,
                &self.smtp_as_mailer,
            ],
        );
        wiring::needs(
            &self.orders,
            &[&self.report, &self.workspace, &self.checkout],
        );
        wiring::needs(&self.checkout, &[&self.trace, &self.cart]);
        wiring::needs(&self.smtp_as_mailer, &[&self.smtp]);
        wiring::needs(&self.smtp, &[&self.templates, &self.database]);
    }

    fn bind(&mut self, binder: &mut Binder<'_>) {
        binder.bind(&mut self.greeting, |binder| binder.value(&GREETING));
        binder.defer(&mut self.token, |binder| binder.value(&TOKEN));
    }

    async fn construct(&mut self, assembly: &mut Assembly) -> Result<Self::Http, Cause> {
        let probe = self.probe.get();
        if eager(&mut self.database, "database", &probe, assembly).await? {
            hooks(&self.database, assembly);
        }
        eager(&mut self.templates, "templates", &probe, assembly).await?;
        if eager(&mut self.smtp, "smtp", &probe, assembly).await? {
            hooks(&self.smtp, assembly);
        }
        if let Some(bean) = self.smtp.try_get() {
            self.smtp_as_mailer.provide(bean);
        }
        if assembly.begin(&self.report, "report", "symbol", "shop::parts") {
            let handle = assembly.lazy(Arc::clone(&probe), |probe, owner| {
                deferred("report".into(), probe, owner)
            });
            self.report.provide(handle);
        }
        scoped(
            &mut self.workspace,
            "workspace",
            Lifetime::Prototype,
            vec![],
            &probe,
            assembly,
        );
        scoped(
            &mut self.cart,
            "cart",
            Lifetime::Session,
            vec![],
            &probe,
            assembly,
        );
        scoped(
            &mut self.trace,
            "trace",
            Lifetime::Request,
            vec![],
            &probe,
            assembly,
        );
        let inputs = self
            .trace
            .try_get()
            .into_iter()
            .chain(self.cart.try_get())
            .collect();
        scoped(
            &mut self.checkout,
            "checkout",
            Lifetime::Request,
            inputs,
            &probe,
            assembly,
        );
        if eager(&mut self.orders, "orders", &probe, assembly).await? {
            hooks(&self.orders, assembly);
            if RUNNER {
                assembly.runner(self.orders.get(), |bean, host| async move {
                    bean.run(host).await.map_err(|error| wiring::cause!(error))
                });
            }
        }
        assembly.enter("listener");
        if self
            .greeting
            .try_get()
            .is_some_and(|greeting| *greeting == "conflict")
        {
            return Err("two routes conflict".into());
        }
        let context = Self::Http::default();
        assembly.service("listener", Listener(probe, Arc::clone(&context)));
        Ok(context)
    }
}

async fn eager(
    slot: &mut Slot<Arc<Part>>,
    name: &'static str,
    probe: &Arc<Probe>,
    assembly: &mut Assembly,
) -> Result<bool, Cause> {
    let needed = assembly.begin(slot, name, "symbol", "shop::parts");
    if needed {
        let (bean, cleanup) = Part::new(name.into(), Arc::clone(probe))
            .await
            .map_err(|error| wiring::cause!(error))?;
        assembly.on_cleanup(cleanup);
        slot.provide(Arc::new(bean));
    }
    Ok(needed)
}

fn hooks(slot: &Slot<Arc<Part>>, assembly: &mut Assembly) {
    assembly.on_start(slot.get(), |bean, token| async move {
        Ok(bean.hook("start", token).await?)
    });
    assembly.on_stop(slot.get(), |bean, token| async move {
        Ok(bean.hook("stop", token).await?)
    });
}

async fn deferred(name: String, probe: Arc<Probe>, owner: Owner) -> Result<Arc<Part>, Cause> {
    let (bean, cleanup) = Part::new(name, probe).await?;
    owner.on_cleanup(cleanup);
    bean.probe
        .strike(&format!("finish {}", bean.name), CancellationToken::new())
        .await?;
    Ok(Arc::new(bean))
}

/// Instances are numbered from 1, as in "cart 2".
fn scoped(
    slot: &mut Slot<Provider<Part>>,
    name: &'static str,
    lifetime: Lifetime,
    needs: Vec<Provider<Part>>,
    probe: &Arc<Probe>,
    assembly: &mut Assembly,
) {
    if assembly.begin(slot, name, "symbol", "shop::parts") {
        let inputs = (Arc::clone(probe), needs, Arc::new(AtomicUsize::new(1)));
        slot.provide(
            assembly.scoped(lifetime, inputs, move |inputs, owner| async move {
                for provider in &inputs.1 {
                    owner.resolve(provider).await?;
                }
                deferred(
                    format!("{name} {}", inputs.2.fetch_add(1, Ordering::Relaxed)),
                    inputs.0,
                    owner,
                )
                .await
            }),
        );
    }
}

pub(crate) type Shop = Application<Components>;

pub(crate) const CONSTRUCT: [&str; 4] = ["new database", "new templates", "new smtp", "new orders"];
pub(crate) const START: [&str; 3] = ["start database", "start smtp", "start orders"];
pub(crate) const STOP: [&str; 3] = ["stop orders", "stop smtp", "stop database"];
pub(crate) const CLEANUP: [&str; 4] = [
    "cleanup orders",
    "cleanup smtp",
    "cleanup templates",
    "cleanup database",
];

pub(crate) fn builder(probe: &Arc<Probe>) -> ApplicationBuilder<Components> {
    Shop::builder().overrides(|beans| beans.probe.set(Arc::clone(probe)))
}

/// A constructed shop, and a probe that has forgotten the construction.
pub(crate) async fn constructed(faults: &[(&'static str, Fault)]) -> (Shop, Arc<Probe>) {
    let probe = Probe::with(faults);
    let shop = builder(&probe).build().await.unwrap();
    assert_eq!(probe.take(), CONSTRUCT);
    (shop, probe)
}

/// A running shop, and a probe that has forgotten the start.
pub(crate) async fn running(faults: &[(&'static str, Fault)]) -> (Shop, Arc<Probe>) {
    let (shop, probe) = constructed(faults).await;
    shop.start().await.unwrap();
    assert_eq!(probe.take(), [&START[..], &["start listener"]].concat());
    (shop, probe)
}
