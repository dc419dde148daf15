//! Gathers the members of an object: a struct's own, and those that are flattened into it.

use serde_json::{Map, Value, json};

use super::{
    constraints,
    rules::Rule,
    schemas::{Schemas, add_keyword, documented, for_elements, inside_option, without_nulls},
    shape::{Direction, Member, Presence, Shape, Struct},
};

#[derive(Default)]
pub(super) struct Object {
    pub(super) properties: Vec<Property>,
    /// The schemas of the flattened maps, which take the members that have no property.
    rest: Vec<Value>,
    /// The schemas of the flattened enums.
    alternatives: Vec<Value>,
    /// Whether something flattened may have members that are not known.
    has_unknown_members: bool,
    pub(super) is_closed: bool,
}

pub(super) struct Property {
    /// Its name, then its aliases.
    pub(super) names: Vec<String>,
    pub(super) schema: Value,
    pub(super) is_required: bool,
}

/// How an object travels.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Json,
    /// As names and texts, in a path, a query or a form. These have no `null`.
    Pairs,
}

impl Object {
    pub(super) fn add(&mut self, name: &str, schema: Value, is_required: bool) {
        self.properties.push(Property {
            names: vec![name.to_owned()],
            schema,
            is_required,
        });
    }

    /// Whether its properties are all that there is to say about it.
    pub(super) fn has_only_properties(&self) -> bool {
        self.rest.is_empty() && self.alternatives.is_empty() && !self.has_unknown_members
    }

    /// The schema of every member that has no property, if there is one.
    pub(super) fn rest(&self) -> Option<&Value> {
        self.rest
            .first()
            .filter(|_| self.rest.len() == 1 && !self.has_unknown_members)
    }

    pub(super) fn into_schema(self) -> Value {
        let others = match self.is_closed && self.has_only_properties() {
            true => Some(false.into()),
            false => self.rest().cloned(),
        };
        let mut schema = json!({ "type": "object" });
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for property in self.properties {
            for name in &property.names {
                properties.insert(name.clone(), property.schema.clone());
            }
            match &property.names[..] {
                [name] if property.is_required && !required.contains(name) => {
                    required.push(name.clone())
                }
                [_] => {}
                // serde refuses a field that comes under two of its names.
                names => {
                    let mut cases =
                        Vec::from_iter(names.iter().map(|name| json!({ "required": [name] })));
                    if !property.is_required {
                        cases.push(json!({ "not": { "anyOf": cases } }));
                    }
                    add_keyword(&mut schema, "oneOf", cases.into());
                }
            }
        }
        schema["properties"] = (!properties.is_empty()).then_some(properties).into();
        schema["required"] = (!required.is_empty()).then_some(required).into();
        if self.alternatives.is_empty() {
            schema["additionalProperties"] = others.into();
        } else {
            schema["unevaluatedProperties"] = others.into();
            add_keyword(&mut schema, "allOf", self.alternatives.into());
        }
        without_nulls(schema)
    }
}

impl Schemas<'_> {
    /// The members that a shape has in a JSON object.
    pub(super) fn object(&mut self, shape: &Shape, rules: &[Rule]) -> Object {
        self.members(shape, rules, Encoding::Json)
    }

    /// The members that a shape has in a path, a query or a form.
    pub(super) fn pairs(&mut self, shape: &Shape, rules: &[Rule]) -> Object {
        self.members(shape, rules, Encoding::Pairs)
    }

    fn members(&mut self, shape: &Shape, rules: &[Rule], encoding: Encoding) -> Object {
        let (mut object, types) = (Object::default(), self.types);
        match shape {
            Shape::Named(named) if !self.embedding.contains(named) => {
                self.embedding.push(*named);
                object = self.members(&types[*named].shape, rules, encoding);
                self.embedding.pop();
            }
            Shape::Wrapper { member, .. } => {
                object = self.members(&member.shape, member.rules_under(rules), encoding);
            }
            Shape::Described(like, keywords) if keywords.is_empty() => {
                object = self.members(like, &[], encoding);
            }
            Shape::Described(..) => {
                // Its keywords were written for the value alone, without the members around it.
                let mut schema = self.schema(shape, &[]);
                let kept = ["properties", "required"].map(|name| (name, schema[name].take()));
                object
                    .alternatives
                    .push(without_nulls(Value::from_iter(kept)));
                object.has_unknown_members = true;
            }
            Shape::Struct(own) => {
                object.is_closed = own.is_closed;
                for member in &own.members {
                    self.add_member(&mut object, own, member, rules, encoding);
                }
            }
            Shape::Map(_, value) => object.rest.push(self.schema(value, &for_elements(rules))),
            Shape::Enum(own) => object.alternatives.push(self.enumeration(own, rules, true)),
            Shape::Unit => {}
            _ => object.has_unknown_members = true,
        }
        object
    }

    fn add_member(
        &mut self,
        object: &mut Object,
        owner: &Struct,
        member: &Member,
        rules: &[Rule],
        encoding: Encoding,
    ) {
        let (shape, rules) = (&member.shape, member.rules_under(rules));
        if member.is_flattened {
            return self.flatten(object, owner.direction, member, rules, encoding);
        }
        let schema = match shape {
            Shape::Option(inner) if encoding == Encoding::Pairs => {
                self.schema(inner, &inside_option(rules))
            }
            _ => self.schema(shape, rules),
        };
        object.properties.push(Property {
            names: member.names.clone(),
            schema: documented(schema, &member.docs),
            is_required: match member.presence {
                Presence::Required => true,
                Presence::Optional => false,
                Presence::ByType => !self.may_be_missing(shape, rules),
                Presence::Defaulted => {
                    rules.contains(&Rule::Required) || constraints::refuse_default(shape, rules)
                }
            },
        });
    }

    fn flatten(
        &mut self,
        object: &mut Object,
        direction: Direction,
        member: &Member,
        rules: &[Rule],
        encoding: Encoding,
    ) {
        let (mut inner, is_optional) = match &member.shape {
            Shape::Option(inner) => (
                self.members(inner, &inside_option(rules), encoding),
                !rules.contains(&Rule::Required),
            ),
            shape => (
                self.members(shape, rules, encoding),
                direction == Direction::Output && member.presence == Presence::Optional,
            ),
        };
        if is_optional {
            inner.has_unknown_members |= !std::mem::take(&mut inner.alternatives).is_empty();
            for property in &mut inner.properties {
                property.is_required = false;
                // Input that does not fit is read as `None`, rather than refused.
                if direction == Direction::Input {
                    property.schema = json!({ "anyOf": [property.schema.take(), {}] });
                }
            }
            if direction == Direction::Input {
                inner.has_unknown_members |= !std::mem::take(&mut inner.rest).is_empty();
            }
        }
        object.properties.extend(inner.properties);
        object.rest.extend(inner.rest);
        object.alternatives.extend(inner.alternatives);
        object.has_unknown_members |= inner.has_unknown_members;
    }
}
