//! A document indexed for diagnosis: which subschema applies where, each with the crate's validator for it.

use std::ops::Index;

use foldhash::HashMap;
use serde_json::{Map, Value, json};

use super::constraint::{Constraint, Probe};
use super::types::Types;
use super::union::Union;
use crate::check::schema::validate::{self, Leniency, Validator, digest};
use crate::check::schema::walk;
use crate::json::{self, Arena, Key, Node, same_text};

pub type Id = usize;

pub const ROOT: Id = 0;

pub struct Outline {
    shapes: Vec<Shape>,
    pub(super) leniency: Leniency,
}

/// One subschema.
#[derive(Default)]
pub struct Shape {
    validator: Option<Validator>,
    /// Whether this is the schema `false`.
    pub forbids: bool,

    /// What `type` allows, here and in every subschema that applies to the same value.
    pub types: Types,
    /// The only values allowed, likewise.
    pub literals: Option<Vec<Literal>>,
    pub constraints: Vec<Constraint>,

    /// `$ref` and `allOf`.
    pub all: Vec<Id>,
    pub unions: Vec<Union>,
    /// `not`.
    pub excluded: Option<Id>,
    pub condition: Option<Id>,
    pub then: Option<Id>,
    pub otherwise: Option<Id>,
    pub dependent_schemas: Vec<(Key, Id)>,

    pub properties: Vec<(String, Id)>,
    positions: HashMap<String, Id>,
    pub required: Vec<Key>,
    pub dependent_required: Vec<(Key, Key)>,
    pub pattern_properties: Vec<(Probe, Id)>,
    pub additional_properties: Option<Id>,
    pub unevaluated_properties: Option<Id>,
    pub property_names: Option<Id>,

    pub prefix_items: Vec<Id>,
    pub items: Option<Id>,
    pub unevaluated_items: Option<Id>,
    pub contains: Option<Id>,
    pub min_contains: Option<f64>,
    pub max_contains: Option<f64>,
}

/// A value of `const` or `enum`.
#[derive(Clone)]
pub struct Literal {
    pub digest: u128,
    pub kind: json::Type,
    pub text: String,
    /// A string in lower case.
    pub lowercase: Option<String>,
}

impl Shape {
    pub fn accepts(&self, node: Node<'_>) -> bool {
        self.validator.as_ref().is_none_or(|validator| validator.is_valid(node))
    }

    /// The types of the values that can pass.
    pub fn possible_types(&self) -> Types {
        match &self.literals {
            _ if self.forbids => Types::NONE,
            Some(literals) => {
                literals.iter().map(|literal| Types::only(literal.kind)).fold(Types::NONE, Types::or).and(self.types)
            }
            None => self.types,
        }
    }

    pub fn speaks_of_keys(&self) -> bool {
        !self.properties.is_empty()
            || !self.pattern_properties.is_empty()
            || self.additional_properties.is_some()
            || self.property_names.is_some()
    }

    pub fn property(&self, key: &str) -> Option<Id> {
        if self.properties.len() > 12 {
            return self.positions.get(key).copied();
        }
        self.properties.iter().find(|(name, _)| same_text(name, key)).map(|&(_, id)| id)
    }
}

impl Index<Id> for Outline {
    type Output = Shape;

    fn index(&self, id: Id) -> &Shape {
        &self.shapes[id]
    }
}

impl Outline {
    pub fn new(document: &Value, leniency: Leniency) -> Self {
        let validators = validate::compile_each(document, leniency).expect("the schema compiled when it was loaded");
        let mut schemas = vec![("#".to_owned(), document)];
        let mut shapes = Vec::new();
        while let Some((pointer, schema)) = schemas.get(shapes.len()).cloned() {
            let mut shape = Shape::new(schema, leniency);
            shape.validator = validators.get(&pointer).cloned();
            for (keyword, name, child) in walk::children(schema) {
                let at = walk::join(&pointer, keyword, name.as_deref());
                shape.adopt(keyword, name.unwrap_or_default(), schemas.len());
                schemas.push((at, child));
            }
            shapes.push(shape);
        }
        let ids: HashMap<&str, Id> =
            schemas.iter().enumerate().map(|(id, (pointer, _))| (pointer.as_str(), id)).collect();
        for (shape, (_, schema)) in shapes.iter_mut().zip(&schemas) {
            shape.all.extend(schema["$ref"].as_str().and_then(|reference| ids.get(reference)));
        }

        let mut outline = Outline { shapes, leniency };
        let mut settled = vec![false; schemas.len()];
        (0..schemas.len()).for_each(|id| outline.inherit(id, &mut settled));
        for (id, (_, schema)) in schemas.iter().enumerate() {
            for position in 0..outline[id].unions.len() {
                let tag =
                    outline.find_tag(&outline[id].unions[position], schema["discriminator"]["propertyName"].as_str());
                outline.shapes[id].unions[position].tag = tag;
            }
        }
        outline
    }

    /// Narrows a shape's types and literals by those of the subschemas that apply to the same value.
    fn inherit(&mut self, id: Id, settled: &mut [bool]) {
        if std::mem::replace(&mut settled[id], true) {
            return;
        }
        let alone = self[id].all.iter().map(|&part| vec![part]);
        let choices: Vec<_> = alone.chain(self[id].unions.iter().map(|union| union.branches.clone())).collect();
        for branches in choices {
            branches.iter().for_each(|&branch| self.inherit(branch, settled));
            let literals: Option<Vec<_>> = branches.iter().map(|&branch| self[branch].literals.clone()).collect();
            // Where all that is allowed can be listed, anything else is `not_in_enum` unless `type` objects.
            let types_of = |branch: &Shape| if literals.is_some() { branch.types } else { branch.possible_types() };
            let types = branches.iter().fold(Types::NONE, |types, &branch| types.or(types_of(&self[branch])));
            let shape = &mut self.shapes[id];
            shape.types = shape.types.and(types);
            shape.narrow(literals.map(|lists| lists.concat()));
        }
    }
}

impl Shape {
    fn new(schema: &Value, leniency: Leniency) -> Self {
        let Value::Object(object) = schema else {
            return Shape { forbids: schema == false, ..Shape::default() };
        };
        let keys = |names: &Value| -> Vec<Key> {
            names.as_array().into_iter().flatten().filter_map(Value::as_str).map(Key::new).collect()
        };
        let dependent = schema["dependentRequired"].as_object().into_iter().flatten();
        let mut shape = Shape {
            types: Types::of(&schema["type"]),
            constraints: Constraint::all(object, leniency),
            required: keys(&schema["required"]),
            min_contains: schema["minContains"].as_f64(),
            max_contains: schema["maxContains"].as_f64(),
            dependent_required: dependent
                .flat_map(|(key, needs)| keys(needs).into_iter().map(|needed| (Key::new(key), needed)))
                .collect(),
            ..Shape::default()
        };
        shape.narrow(literals(object, "const"));
        shape.narrow(literals(object, "enum"));
        if schema["type"] == "null" {
            shape.narrow(Some(vec![Literal::new(Node::NULL)]));
        }
        shape
    }

    fn adopt(&mut self, keyword: &str, name: String, child: Id) {
        match keyword {
            "allOf" => self.all.push(child),
            "anyOf" | "oneOf" if name == "0" => self.unions.push(Union::new(child)),
            "anyOf" | "oneOf" => self.unions.last_mut().into_iter().for_each(|union| union.branches.push(child)),
            "not" => self.excluded = Some(child),
            "if" => self.condition = Some(child),
            "then" => self.then = Some(child),
            "else" => self.otherwise = Some(child),
            "dependentSchemas" => self.dependent_schemas.push((Key::new(&name), child)),
            "properties" => {
                self.positions.insert(name.clone(), child);
                self.properties.push((name, child));
            }
            "patternProperties" => {
                self.pattern_properties.push((Probe::new(json!({"pattern": name}), Leniency::STRICT), child));
            }
            "additionalProperties" => self.additional_properties = Some(child),
            "unevaluatedProperties" => self.unevaluated_properties = Some(child),
            "propertyNames" => self.property_names = Some(child),
            "prefixItems" => self.prefix_items.push(child),
            "items" => self.items = Some(child),
            "unevaluatedItems" => self.unevaluated_items = Some(child),
            "contains" => self.contains = Some(child),
            _ => {}
        }
    }

    /// Keeps the literals that are also `allowed`, each once.
    fn narrow(&mut self, allowed: Option<Vec<Literal>>) {
        let Some(allowed) = allowed else { return };
        let mut digests: foldhash::HashSet<_> = allowed.iter().map(|literal| literal.digest).collect();
        self.literals.get_or_insert(allowed).retain(|literal| digests.remove(&literal.digest));
    }
}

impl Literal {
    fn new(node: Node<'_>) -> Self {
        let lowercase = node.as_str().map(|text| text.to_lowercase());
        Literal { digest: digest(node), kind: node.kind(), text: node.to_string(), lowercase }
    }
}

fn literals(schema: &Map<String, Value>, keyword: &str) -> Option<Vec<Literal>> {
    let (text, arena) = (walk::exact_text(schema, keyword)?, Arena::new());
    let value = json::parse_lenient(&text, &arena).ok()?;
    Some(if keyword == "const" { vec![Literal::new(value)] } else { value.elements().map(Literal::new).collect() })
}
