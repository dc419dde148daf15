use std::{
    any::type_name,
    fmt,
    ops::Deref,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use crate::{Lazy, Provider};

/// One bean's place in the generated `Components`. `H` is an `Arc`, a [`Lazy`] or a [`Provider`].
///
/// ```
/// use std::sync::Arc;
/// use spicekit_core::Slot;
///
/// let mut greeting = Slot::<Arc<str>>::default();
/// greeting.set("hello".into());
/// assert_eq!(&*greeting.get(), "hello");
/// ```
pub struct Slot<H> {
    /// A field, since `Deref` would be one more function to compile for each type of bean.
    #[doc(hidden)]
    pub demand: Demand,
    handle: Option<H>,
}

impl<H> Slot<H> {
    /// Overrides the bean. Its constructor never runs, nor do those of beans that only it needed.
    pub fn set(&mut self, handle: H) {
        self.demand.overridden = true;
        self.handle = Some(handle);
    }

    /// Stores the constructed bean, unless the slot is overridden.
    #[doc(hidden)]
    pub fn provide(&mut self, handle: H) {
        if !self.demand.overridden {
            self.handle = Some(handle);
        }
    }

    #[track_caller]
    fn filled(&self) -> &H {
        match &self.handle {
            Some(handle) => handle,
            None => self.demand.panic_unbuilt(type_name::<H>()),
        }
    }
}

impl<H: Clone> Slot<H> {
    /// The bean.
    ///
    /// # Panics
    ///
    /// If an override left the bean unbuilt. [`try_get`](Self::try_get) does not.
    #[track_caller]
    pub fn get(&self) -> H {
        self.filled().clone()
    }

    /// The bean, for generated code, which asks only for what it has built. Unlike
    /// [`get`](Self::get), it adds no location or type name to the program for each use.
    #[doc(hidden)]
    pub fn share(&self) -> H {
        match &self.handle {
            Some(handle) => handle.clone(),
            None => panic_out_of_order(),
        }
    }

    /// The bean, or `None` if an override left it unbuilt.
    pub fn try_get(&self) -> Option<H> {
        self.handle.clone()
    }
}

impl<T: ?Sized> Slot<Arc<T>> {
    /// Borrows the bean.
    ///
    /// # Panics
    ///
    /// If an override left the bean unbuilt.
    #[track_caller]
    pub fn borrowed(&self) -> &T {
        self.filled()
    }
}

impl<H: Handle> Default for Slot<H> {
    fn default() -> Self {
        Self {
            demand: Demand::new(H::DEFERRED),
            handle: None,
        }
    }
}

impl<H> Deref for Slot<H> {
    type Target = Demand;

    fn deref(&self) -> &Demand {
        &self.demand
    }
}

impl<H> fmt::Debug for Slot<H> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match (self.demand.overridden, &self.handle) {
            (true, _) => "Slot(overridden)",
            (false, Some(_)) => "Slot(built)",
            (false, None) => "Slot(empty)",
        })
    }
}

/// What a [`Slot`] can hold.
pub trait Handle {
    /// Whether the bean is built on use, rather than with the application.
    const DEFERRED: bool;
}

impl<T: ?Sized> Handle for Arc<T> {
    const DEFERRED: bool = false;
}

impl<T: ?Sized> Handle for Lazy<T> {
    const DEFERRED: bool = true;
}

impl<T: ?Sized> Handle for Provider<T> {
    const DEFERRED: bool = true;
}

/// Whether a slot's bean has to be built. It has no type parameter, so that the code which works
/// this out is compiled once however many beans there are.
#[derive(Debug)]
pub struct Demand {
    wanted: AtomicBool,
    overridden: bool,
    pub(crate) deferred: bool,
}

impl Demand {
    fn new(deferred: bool) -> Self {
        Self {
            wanted: AtomicBool::new(false),
            overridden: false,
            deferred,
        }
    }

    /// Whether the bean is wanted and not overridden, so that its constructor has to run.
    pub fn is_needed(&self) -> bool {
        self.wanted.load(Ordering::Relaxed) && !self.overridden
    }

    #[cold]
    #[track_caller]
    fn panic_unbuilt(&self, handle: &str) -> ! {
        if self.is_needed() {
            panic!("`{handle}` has not been built yet");
        }
        panic!(
            "`{handle}` was not built, because an override replaced it or everything that needs it; \
             use `try_get`, or override this bean too"
        );
    }
}

#[cold]
fn panic_out_of_order() -> ! {
    panic!("the wiring uses a bean that it has not built; run `spice generate`");
}

/// Wants a bean whatever is overridden.
pub fn pin(bean: &Demand) {
    bean.wanted.store(true, Ordering::Relaxed);
}

/// Wants a bean that nothing consumes, unless one of its trait views is overridden.
pub fn root(bean: &Demand, views: &[&Demand]) {
    if !views.iter().any(|view| view.overridden) {
        pin(bean);
    }
}

/// Wants a handle that nothing consumes, if the bean whose method it calls will be there.
pub fn follow(handle: &Demand, owner: &Demand) {
    if owner.overridden || owner.is_needed() {
        pin(handle);
    }
}

/// Wants the dependencies of a consumer that has to be built.
pub fn needs(consumer: &Demand, dependencies: &[&Demand]) {
    if consumer.is_needed() {
        dependencies.iter().copied().for_each(pin);
    }
}

/// Calls [`needs()`](crate::wiring::needs()) with fields of one struct, so that a bean takes one line.
///
/// ```
/// use std::sync::Arc;
/// use spicekit_core::{Slot, wiring::{needs, pin}};
///
/// #[derive(Default)]
/// struct Components {
///     till: Slot<Arc<u8>>,
///     prices: Slot<Arc<u16>>,
/// }
///
/// let beans = Components::default();
/// pin(&beans.till);
/// needs! { beans.till => prices }
/// assert!(beans.prices.is_needed());
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __spice_needs {
    ($beans:ident.$consumer:ident => $($dependency:ident),+ $(,)?) => {
        $crate::wiring::needs(&$beans.$consumer.demand, &[$(&$beans.$dependency.demand),+]);
    };
}
