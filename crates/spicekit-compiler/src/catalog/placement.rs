//! Refuses helpers and metadata that nothing has read, since they would be silently inert.

use spicekit_sdk::Kind;

use super::Catalog;
use crate::annotations::{MISPLACED, inner_attributes, is_helper};

impl Catalog<'_> {
    pub(super) fn check_placement(&self) {
        let (context, program) = (self.context, self.context.program);
        let annotated = self
            .by_item
            .keys()
            .flat_map(|item| std::iter::once(item).chain(program.children_with_attributes(*item)))
            .filter(|&&item| !program.is_plain(item));
        for &item in annotated.filter(|item| !self.injected.contains(item)) {
            for (attribute, _) in inner_attributes(&program.item(item).kind) {
                if is_helper(&attribute.path) {
                    context.report(
                        MISPLACED
                            .error(&context.site(item, attribute.span), format!("`{}` is on something that is not injected", attribute.path))
                            .help("put it on a parameter of the constructor or route, or on a field of an annotated struct"),
                    );
                }
            }
        }
        for kind in [Kind::BeanMetadata, Kind::Configuration, Kind::Controller] {
            for found in self.of_kind(kind) {
                if self.on_item(found.item, Kind::Provider).next().is_none() {
                    context.report(
                        MISPLACED
                            .error(&found.site, format!("`{}` describes a bean, but this item is none", found.written))
                            .help("add an annotation that makes it one, such as `component` or `bean`"),
                    );
                }
            }
        }
    }
}
