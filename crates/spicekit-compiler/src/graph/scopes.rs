//! Checks that nothing holds a bean which lives less long than itself.

use crate::{
    codes::Code,
    context::Context,
    model::{Access, Consumer, Model, Purpose, Scope},
};

pub(super) const SCOPE: Code = Code {
    id: "spice.graph.scope",
    explanation: "A bean may hold only beans that live at least as long as it does. To reach a \
        shorter-lived or a prototype bean, take `Provider<T>` and acquire it when you need it. A \
        route may take request and session beans directly. Sessions need a bean that implements \
        `SessionKeys`, to say which session a request belongs to.",
};

pub(super) fn check(context: &Context<'_>, model: &Model, is_library: bool) {
    // The application that uses a library can still supply them.
    let has_session_keys = is_library || model.requirement(Purpose::SessionKeys).is_some();
    for (consumer, dependency) in model
        .dependencies()
        .filter(|(_, dependency)| dependency.access != Access::Provider)
    {
        let holder = match consumer {
            Consumer::Bean(_, bean) => bean.options.scope,
            Consumer::Route(_) => Scope::Request,
            Consumer::Feature(_) => Scope::Singleton,
        };
        for bean in dependency
            .chosen
            .iter()
            .map(|offer| &model.beans[offer.bean])
        {
            let scope = bean.options.scope;
            let outlives = matches!(
                (scope, holder),
                (Scope::Request, Scope::Request)
                    | (Scope::Session, Scope::Session | Scope::Request)
            );
            if scope != Scope::Singleton && (!outlives || dependency.access == Access::Lazy) {
                let help = match dependency.fixed || matches!(consumer, Consumer::Feature(_)) {
                    true => "remove that bean's `scope`",
                    false if outlives => "take `Arc<T>`: `Lazy` is only for singletons",
                    false => "take `Provider<T>`, and acquire the bean when it is needed",
                };
                context.report(
                    SCOPE
                        .error(
                            &dependency.site,
                            format!(
                                "{consumer} cannot hold `{}`, which is a {} bean",
                                bean.name,
                                scope.word()
                            ),
                        )
                        .related(&bean.annotation, "its scope is set here")
                        .help(help),
                );
            } else if matches!(consumer, Consumer::Route(_))
                && !has_session_keys
                && needs_session(model, bean)
            {
                context.report(
                    SCOPE
                        .error(
                            &dependency.site,
                            format!(
                                "`{}` needs a session, but nothing gives a request's session key",
                                bean.name
                            ),
                        )
                        .help("add a bean with `implements(spicekit::web::SessionKeys)`"),
                );
            }
        }
    }
}

/// Whether acquiring a bean acquires a session bean.
fn needs_session(model: &Model, bean: &crate::model::Bean) -> bool {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut pending = vec![bean];
    while let Some(bean) = pending.pop() {
        match bean.options.scope {
            Scope::Session => return true,
            Scope::Request => {
                let held = bean
                    .dependencies
                    .iter()
                    .filter(|dependency| dependency.access != Access::Provider);
                let held = held
                    .flat_map(|dependency| &dependency.chosen)
                    .filter(|offer| seen.insert(offer.bean));
                pending.extend(held.map(|offer| &model.beans[offer.bean]));
            }
            _ => {}
        }
    }
    false
}
