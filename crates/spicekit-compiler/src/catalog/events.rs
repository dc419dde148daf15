//! Reads topics and listeners, and gives each topic's publisher its listeners.

use spicekit_sdk::Kind;
use spicekit_source::Type;

use super::{Catalog, methods::Form, providers::default_name};
use crate::{
    codes::Code,
    known,
    model::{Access, BeanId, Dependency, Duty, Facility, Method, Shape, Trigger},
};

pub(super) const LISTENER: Code = Code {
    id: "spice.events.listener",
    explanation: "A listener is a method of a singleton that takes `&self` and one `&Event`, where \
        `Event` is marked `topic`, and returns nothing or `Result<(), E>`. The topic's publisher \
        needs its listeners' beans, so those cannot inject that publisher.",
};

pub(super) const PUBLISHER: Code = Code {
    id: "spice.events.publisher",
    explanation: "`topic` provides the `Publisher` that calls the event's listeners. A second \
        provider of it could be chosen instead, and they would never run. Remove it; a test can \
        override the publisher.",
};

const FORM: Form = Form {
    code: &LISTENER,
    inputs: &[],
    takes_payload: true,
    may_return_exit_code: false,
    usage: "take `&self` and a reference to the event, and return nothing or `Result<(), E>`",
};

impl Catalog<'_> {
    pub(super) fn add_topics(&mut self) {
        for found in self.of_kind(Kind::Topic) {
            let event = self
                .check_crate(found.item)
                .and(self.check_concrete(found.item))
                .and_then(|()| self.own_type(found.item));
            let Some(event) = event else { continue };
            let name = format!("{}_publisher", default_name(&event));
            let Some(ty) = self.handle_type(found.item, "Publisher", event) else {
                continue;
            };
            let observers = self.wanting(Shape::List, "observers", |ty| {
                known::is_framework_trait(ty, "EventObserver")
            });
            let id = self.add_facility(found, name, &ty, Facility::Publisher(Vec::new()));
            self.model.beans[id].dependencies.extend(observers);
        }
        for found in self.of_kind(Kind::Listener) {
            let Some((owners, method)) = self.singleton_method(found, &FORM) else {
                continue;
            };
            let site = &method.declaration.site;
            let Some(event) = event_of(&method) else {
                self.context.report(
                    LISTENER
                        .error(site, "a listener takes one event, by reference")
                        .help(FORM.usage),
                );
                continue;
            };
            if self.target.is_some() && self.publisher_of(event, self.within).is_none() {
                let display = self.context.program.display(event);
                let diagnostic = LISTENER.error(
                    site,
                    format!("this would never run, because `{display}` is no topic"),
                );
                self.context
                    .report(diagnostic.help("mark that type `#[topic]`"));
            }
            let trigger = Trigger::Event {
                order: found.values.integer("order").unwrap_or(0),
            };
            for owner in owners {
                let bean = &mut self.model.beans[owner];
                let name = format!("{}.{}", bean.name, method.declaration.symbol.name);
                bean.duties.push(Duty {
                    name,
                    trigger: trigger.clone(),
                    method: method.clone(),
                });
            }
        }
    }

    /// Refuses every other provider of a topic's publisher.
    pub(super) fn check_publishers(&self) {
        let beans = || self.model.beans.iter();
        for topic in beans().filter(|bean| matches!(bean.facility, Some(Facility::Publisher(_)))) {
            let rivals = beans().filter(|other| {
                other.facility.is_none()
                    && other.further_stack() == topic.further_stack()
                    && other.ty().key == topic.ty().key
            });
            for rival in rivals {
                let ty = &topic.ty().display;
                let message =
                    format!("`{ty}` comes from its topic, so nothing else can provide it");
                self.context.report(
                    PUBLISHER
                        .error(&rival.declaration.site, message)
                        .related(&topic.annotation, "the topic is declared here")
                        .help("remove one of the two; a test can override the publisher"),
                );
            }
        }
    }

    /// Makes each publisher depend on the listeners that stay, by order and then by symbol.
    pub(super) fn connect_listeners(&mut self) {
        let mut listeners = Vec::new();
        for (owner, bean) in self.model.beans.iter().enumerate() {
            for duty in &bean.duties {
                if let (Trigger::Event { order }, Some(event)) =
                    (&duty.trigger, event_of(&duty.method))
                {
                    listeners.extend(
                        self.publisher_of(event, bean.further_stack())
                            .map(|publisher| (*order, duty.clone(), owner, publisher)),
                    );
                }
            }
        }
        listeners.sort_by(|a, b| {
            (a.0, &a.1.method.declaration.symbol, &a.1.name).cmp(&(
                b.0,
                &b.1.method.declaration.symbol,
                &b.1.name,
            ))
        });
        for (_, duty, owner, publisher) in listeners {
            let tied = self.tied_to(owner, Access::Shared, duty.method.declaration.site.clone());
            let dependency = Dependency {
                name: Some(format!("{}_listener", self.model.beans[owner].name)),
                ..tied
            };
            let publisher = &mut self.model.beans[publisher];
            publisher.dependencies.push(dependency);
            if let Some(Facility::Publisher(listeners)) = &mut publisher.facility {
                listeners.push(duty);
            }
        }
    }

    fn publisher_of(&self, event: &Type, stack: Option<usize>) -> Option<BeanId> {
        self.model.beans.iter().position(|bean| {
            matches!(bean.facility, Some(Facility::Publisher(_)))
                && bean.further_stack() == stack
                && known::framework(&bean.ty().key, "Publisher").and_then(<[Type]>::first)
                    == Some(event)
        })
    }
}

fn event_of(method: &Method) -> Option<&Type> {
    match &method.payload[..] {
        [(_, only)] => match &only.key {
            Type::Reference {
                mutable: false,
                inner,
            } => Some(inner),
            _ => None,
        },
        _ => None,
    }
}
