//! Renders what the management endpoint `modules` reports.
//!
//! Only declarations decide it. Real uses are left out, since an edit of a body changes them.

use std::collections::BTreeMap;

use super::{
    code::{list, string},
    writer::Writer,
};
use crate::model::Model;

/// Writes the statements that give the modules to `management`.
pub(super) fn write(out: &mut Writer, model: &Model) {
    let mut beans: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for bean in &model.beans {
        if let Some(owner) = model.modules.owner(&bean.declaration.symbol.module) {
            beans.entry(&owner.id).or_default().push(bean.name.clone());
        }
    }
    let mut constants = Vec::new();
    for (index, module) in model.modules.modules.iter().enumerate() {
        let interfaces = module.interfaces.iter().map(|found| found.name.clone());
        let allowed = module.allowed.iter().map(ToString::to_string);
        let mut names = beans.remove(module.id.as_str()).unwrap_or_default();
        names.sort();
        let fields = [
            ("interfaces", interfaces.collect()),
            ("allowed_dependencies", allowed.collect()),
            ("beans", names),
        ];
        let constant = format!("MODULE_{index}");
        let head = format!("const {constant}: DeclaredModule = DeclaredModule {{");
        out.block(head, "};", |out| {
            out.line(format!("id: {},", string(&module.id)));
            for (field, values) in &fields {
                let values = values.iter().map(|value| string(value));
                out.field(field, &list("&[", values, "]"));
            }
            out.line("..DeclaredModule::DEFAULT");
        });
        constants.push(constant);
    }
    out.assign("let modules", &list("&[", constants, "]"));
    out.line("let management = management.modules(modules);");
}
