//! Rows flattened into columns. One pass over the store finds the columns and their types and a
//! second fills them, so that no row is kept. Both see the store as it was when it was opened.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use metewand_protocol::json::Object;
use serde_json::Value;

use super::cell::{Cell, FIELDS, Field, Kind, fields};
use crate::manifest::values::non_finite;
use crate::results::Row;
use crate::store::Store;

pub struct Column {
    pub name: String,
    pub kind: Kind,
}

pub struct Columns {
    pub list: Vec<Column>,
    /// One for each field of a row.
    roots: Vec<Node>,
}

/// A key. It may hold a value in one row and an object in another.
#[derive(Default)]
struct Node {
    kind: Option<Kind>,
    column: usize,
    children: BTreeMap<String, Node>,
    /// For a parameter: each whole number that it had, and whether as a float.
    whole_numbers: HashMap<i64, bool>,
}

impl Columns {
    pub fn of(store: &Store) -> Result<Self> {
        let mut roots: Vec<_> =
            FIELDS.iter().map(|&(_, kind)| Node { kind, ..Node::default() }).collect();
        super::each_row(store, |row| {
            for ((root, field), (name, _)) in roots.iter_mut().zip(fields(row)).zip(FIELDS) {
                let is_parameter = name.ends_with("_parameters");
                root.walk_field(field, &mut |node, cell| node.note(cell, is_parameter));
            }
            Ok(())
        })?;
        let mut found = Vec::new();
        for (root, (name, _)) in roots.iter_mut().zip(FIELDS) {
            root.number(vec![name.to_string()], &mut found);
        }
        Ok(Self { list: named(found), roots })
    }

    /// A cell for each column, or None for a null.
    pub fn cells<'a>(&mut self, row: &'a Row) -> Vec<Option<Cell<'a>>> {
        let mut cells = vec![None; self.list.len()];
        for (root, field) in self.roots.iter_mut().zip(fields(row)) {
            root.walk_field(field, &mut |node, cell| cells[node.column] = Some(cell));
        }
        cells
    }
}

impl Node {
    fn note(&mut self, cell: Cell, is_parameter: bool) {
        let whole = match cell {
            Cell::Integer(number) => Some((number, false)),
            Cell::Float(number) if number.fract() == 0.0 => Some((number as i64, true)),
            _ => None,
        };
        // A column of floats would give the configurations `1` and `1.0` the same value.
        let has_twin = whole.filter(|_| is_parameter).is_some_and(|(number, is_float)| {
            *self.whole_numbers.entry(number).or_insert(is_float) != is_float
        });
        let kind = if has_twin { Kind::Mixed } else { cell.kind() };
        self.kind = Some(self.kind.map_or(kind, |known| known.join(kind)));
    }

    fn walk_field<'a>(&mut self, field: Field<'a>, visit: &mut impl FnMut(&mut Node, Cell<'a>)) {
        match field {
            Field::Plain(Some(cell)) => visit(self, cell),
            Field::Object(Some(object)) => self.walk_object(object, false, visit),
            Field::Metrics(Some(object)) => self.walk_object(object, true, visit),
            Field::Any(Some(value)) => self.walk(value, false, visit),
            _ => {}
        }
    }

    fn walk<'a>(
        &mut self,
        value: &'a Value,
        is_metric: bool,
        visit: &mut impl FnMut(&mut Node, Cell<'a>),
    ) {
        let is_number = !is_metric && non_finite(value).is_some();
        if let Some(object) = value.as_object().filter(|object| !object.is_empty() && !is_number) {
            self.walk_object(object, is_metric, visit);
        } else if let Some(cell) = Cell::of(value, is_metric) {
            visit(self, cell);
        }
    }

    fn walk_object<'a>(
        &mut self,
        object: &'a Object,
        is_metric: bool,
        visit: &mut impl FnMut(&mut Node, Cell<'a>),
    ) {
        for (key, value) in object {
            match self.children.get_mut(key) {
                Some(child) => child.walk(value, is_metric, visit),
                None => self.children.entry(key.clone()).or_default().walk(value, is_metric, visit),
            }
        }
    }

    fn number(&mut self, path: Vec<String>, found: &mut Vec<(Vec<String>, Kind)>) {
        let was_always_null = path.len() > 1 && self.children.is_empty();
        if let Some(kind) = self.kind.or(was_always_null.then_some(Kind::Float)) {
            self.column = found.len();
            found.push((path.clone(), kind));
        }
        for (key, child) in &mut self.children {
            child.number([&path[..], std::slice::from_ref(key)].concat(), found);
        }
    }
}

/// A name is the keys joined by dots. Where that is ambiguous, keys with a dot or a quote are quoted.
fn named(found: Vec<(Vec<String>, Kind)>) -> Vec<Column> {
    let mut uses = HashMap::<_, u32>::new();
    found.iter().for_each(|(path, _)| *uses.entry(path.join(".")).or_default() += 1);
    let quoted =
        |key: String| if key.contains(['.', '"']) { Value::from(key).to_string() } else { key };
    let column = |(path, kind): (Vec<String>, Kind)| {
        let mut name = path.join(".");
        if uses[&name] > 1 || name.contains('"') {
            name = path.into_iter().map(quoted).collect::<Vec<_>>().join(".");
        }
        Column { name, kind }
    };
    found.into_iter().map(column).collect()
}
