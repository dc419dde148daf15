//! Renders the struct that holds every bean.

use super::{
    arguments::Handle,
    code::{MAX_WIDTH, width},
    spelling::plain,
    writer::Writer,
};
use crate::model::Model;

pub(super) fn render(model: &Model) -> Writer {
    let mut fields: Vec<(&str, String)> = Vec::new();
    for bean in &model.beans {
        let exposures = bean.exposures.iter();
        fields.extend(exposures.map(|exposure| {
            (
                exposure.slot.as_str(),
                Handle::of(bean).around(&plain(&exposure.ty.spelling)),
            )
        }));
    }
    fields.sort();
    let mut out = Writer::new(
        "components.rs",
        "components",
        "The beans of the application.",
    );
    out.line("/// A slot for each bean, and for each trait that it implements.");
    out.line("///");
    out.line("/// `get` takes a built bean. Before construction, `set` overrides one.");
    out.line("#[derive(Default)]");
    out.block("pub struct Components {", "}", |out| {
        for (slot, ty) in fields {
            let line = format!("pub {slot}: Slot<{ty}>,");
            out.line(if width(&line) + 4 <= MAX_WIDTH {
                line
            } else {
                format!("pub {slot}:\n        Slot<{ty}>,")
            });
        }
    });
    out
}
