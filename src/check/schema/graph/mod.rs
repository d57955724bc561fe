//! A schema as a typed graph: which subschema applies where, each with the crate's validator for it.
//!
//! Diagnosis, the types of rules, defaults and the reading of Parquet's nulls all ask it.

mod applied;
mod candidates;
mod constraint;
mod fault;
mod types;
mod union;

use std::ops::Index;

use foldhash::HashMap;
use serde_json::{Map, Value, json};

pub use self::applied::{Applied, Member};
pub use self::candidates::Candidates;
use self::constraint::{Constraint, Probe};
pub use self::fault::unquote;
pub use self::types::JsonTypes;
use self::union::Union;
use crate::check::schema::validate::{self, Leniency, SchemaValidator, digest};
use crate::check::schema::{pydantic, walk};
use crate::json::{self, Arena, Key, Node, same_text};

pub type Id = usize;

pub const ROOT: Id = 0;

pub struct Graph {
    subschemas: Vec<Subschema>,
    leniency: Leniency,
}

#[derive(Default)]
pub struct Subschema {
    validator: Option<SchemaValidator>,
    /// Whether this is the schema `false`.
    pub forbids: bool,

    /// What `type` allows, here and in every subschema that applies to the same value.
    pub types: JsonTypes,
    /// The only values that `const` and `enum` allow, likewise.
    pub literals: Option<Vec<Literal>>,
    constraints: Vec<Constraint>,
    format: Option<String>,
    has_decimal_pattern: bool,
    /// As JSON.
    default: Option<String>,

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

impl Subschema {
    pub fn accepts(&self, node: Node<'_>) -> bool {
        self.validator.as_ref().is_none_or(|validator| validator.is_valid(node))
    }

    /// The types of the values that can pass.
    pub fn possible_types(&self) -> JsonTypes {
        match &self.literals {
            _ if self.forbids => JsonTypes::NONE,
            Some(literals) => JsonTypes::of_literals(literals).and(self.types),
            None => self.types,
        }
    }

    pub fn speaks_of_keys(&self) -> bool {
        !self.properties.is_empty()
            || !self.pattern_properties.is_empty()
            || self.additional_properties.is_some()
            || self.property_names.is_some()
    }

    /// [`Self::property`] for a key that is likely to be at this position, as a model mostly keeps the schema's order.
    #[inline]
    pub fn property_at(&self, position: usize, key: &str) -> Option<Id> {
        let expected = self.properties.get(position).filter(|(name, _)| same_text(name, key));
        expected.map(|&(_, id)| id).or_else(|| self.property(key))
    }

    pub fn property(&self, key: &str) -> Option<Id> {
        if self.properties.len() > 12 {
            return self.positions.get(key).copied();
        }
        self.properties.iter().find(|(name, _)| same_text(name, key)).map(|&(_, id)| id)
    }
}

impl Index<Id> for Graph {
    type Output = Subschema;

    fn index(&self, id: Id) -> &Subschema {
        &self.subschemas[id]
    }
}

impl Graph {
    pub fn new(document: &Value, leniency: Leniency) -> Self {
        let validators = validate::compile_each(document, leniency).expect("the schema compiled when it was loaded");
        let mut schemas = vec![("#".to_owned(), document)];
        let mut subschemas = Vec::new();
        while let Some((pointer, schema)) = schemas.get(subschemas.len()).cloned() {
            let mut subschema = Subschema::new(schema, leniency);
            subschema.validator = validators.get(&pointer).cloned();
            for (keyword, name, child) in walk::children(schema) {
                let at = walk::join(&pointer, keyword, name.as_deref());
                subschema.adopt(keyword, name.unwrap_or_default(), schemas.len());
                schemas.push((at, child));
            }
            subschemas.push(subschema);
        }
        let ids: HashMap<&str, Id> =
            schemas.iter().enumerate().map(|(id, (pointer, _))| (pointer.as_str(), id)).collect();
        for (subschema, (_, schema)) in subschemas.iter_mut().zip(&schemas) {
            subschema.all.extend(schema["$ref"].as_str().and_then(|reference| ids.get(reference)));
        }

        let mut graph = Graph { subschemas, leniency };
        let mut settled = vec![false; schemas.len()];
        (0..schemas.len()).for_each(|id| graph.inherit(id, &mut settled));
        for (id, (_, schema)) in schemas.iter().enumerate() {
            for position in 0..graph[id].unions.len() {
                let tag = graph.find_tag(&graph[id].unions[position], schema["discriminator"]["propertyName"].as_str());
                graph.subschemas[id].unions[position].tag = tag;
            }
        }
        graph
    }

    pub fn accepts(&self, ids: &[Id], node: Node<'_>) -> bool {
        ids.iter().all(|&id| self[id].accepts(node))
    }

    /// The `default` of a subschema or of what it refers to, as JSON.
    pub fn default(&self, id: Id) -> Option<&str> {
        self[id].default.as_deref().or_else(|| self[id].all.iter().find_map(|&part| self.default(part)))
    }

    /// Narrows a subschema's types and literals by those of the subschemas that apply to the same value.
    fn inherit(&mut self, id: Id, settled: &mut [bool]) {
        if std::mem::replace(&mut settled[id], true) {
            return;
        }
        let alone = self[id].all.iter().map(|&part| vec![part]);
        let choices: Vec<_> = alone.chain(self[id].unions.iter().map(|union| union.branches.clone())).collect();
        for branches in choices {
            branches.iter().for_each(|&branch| self.inherit(branch, settled));
            let literals: Option<Vec<_>> = branches.iter().map(|&branch| self[branch].literals.clone()).collect();
            // If every branch lists its values, a value of another type is `not_in_enum`, so only
            // `type` narrows the types.
            let types_of = |branch: &Subschema| if literals.is_some() { branch.types } else { branch.possible_types() };
            let types = branches.iter().fold(JsonTypes::NONE, |types, &branch| types.or(types_of(&self[branch])));
            let subschema = &mut self.subschemas[id];
            subschema.types = subschema.types.and(types);
            subschema.narrow(literals.map(|lists| lists.concat()));
        }
    }
}

impl Subschema {
    fn new(schema: &Value, leniency: Leniency) -> Self {
        let Value::Object(object) = schema else {
            return Subschema { forbids: schema == false, ..Subschema::default() };
        };
        let keys = |names: &Value| -> Vec<Key> {
            names.as_array().into_iter().flatten().filter_map(Value::as_str).map(Key::new).collect()
        };
        let dependent = schema["dependentRequired"].as_object().into_iter().flatten();
        let mut subschema = Subschema {
            types: JsonTypes::of(&schema["type"]),
            constraints: Constraint::all(object, leniency),
            format: schema["format"].as_str().map(Into::into),
            has_decimal_pattern: pydantic::is_decimal(schema),
            default: object.get("default").map(Value::to_string),
            required: keys(&schema["required"]),
            min_contains: schema["minContains"].as_f64(),
            max_contains: schema["maxContains"].as_f64(),
            dependent_required: dependent
                .flat_map(|(key, needs)| keys(needs).into_iter().map(|needed| (Key::new(key), needed)))
                .collect(),
            ..Subschema::default()
        };
        subschema.narrow(literals(object, "const"));
        subschema.narrow(literals(object, "enum"));
        if schema["type"] == "null" {
            subschema.narrow(Some(vec![Literal::new(Node::NULL)]));
        }
        subschema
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
