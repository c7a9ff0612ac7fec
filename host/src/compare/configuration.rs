//! What a comparison pairs: an implementation on a dataset and a problem, each with its parameters.

use std::hash::{Hash, Hasher};

use metewand_protocol::json::Object;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use crate::record::Label;

#[derive(Clone, Default, Deserialize, Eq, Serialize)]
pub struct Configuration {
    pub dataset: String,
    pub dataset_parameters: Object,
    pub problem: String,
    pub problem_parameters: Object,
    pub implementation: String,
    pub implementation_parameters: Object,
}

type SameNumber = fn(&Number, &Number) -> bool;

impl Configuration {
    pub fn implementation(&self) -> Label<'_> {
        Label(&self.implementation, &self.implementation_parameters)
    }

    /// The dataset and the problem, as a table's title.
    pub fn task(&self) -> String {
        let [dataset, problem, _] = self.parts();
        format!("{dataset} / {problem}")
    }

    /// Whether another program could have turned `original` into this. JavaScript and jq write 1.0
    /// as 1. pandas writes 1 as 1.0 in a column with floats or nulls, and keeps ten decimals.
    pub fn may_stand_for(&self, original: &Self) -> bool {
        self.is_like(original, |written, original| {
            let [written, original] = [written, original].map(|it| it.as_f64().unwrap_or(f64::NAN));
            written == original || format!("{original:.10}").parse() == Ok(written)
        })
    }

    pub fn has_numbers(&self) -> bool {
        !self.is_like(self, |_, _| false)
    }

    fn parts(&self) -> [Label<'_>; 3] {
        [
            Label(&self.dataset, &self.dataset_parameters),
            Label(&self.problem, &self.problem_parameters),
            self.implementation(),
        ]
    }

    fn is_like(&self, other: &Self, same: SameNumber) -> bool {
        let mut pairs = self.parts().into_iter().zip(other.parts());
        pairs.all(|(one, other)| one.0 == other.0 && are_alike(one.1, other.1, same))
    }
}

/// As numbers, 0.0 and -0.0 are equal. As parameters they are not.
impl PartialEq for Configuration {
    fn eq(&self, other: &Self) -> bool {
        self.is_like(other, |one, other| {
            one == other && one.as_f64().map(f64::to_bits) == other.as_f64().map(f64::to_bits)
        })
    }
}

impl Hash for Configuration {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.parts().map(|Label(name, parameters)| (name, parameters)).hash(state);
    }
}

fn are_alike(one: &Object, other: &Object, same: SameNumber) -> bool {
    fn is_like(one: &Value, other: &Value, same: SameNumber) -> bool {
        match (one, other) {
            (Value::Number(one), Value::Number(other)) => same(one, other),
            (Value::Object(one), Value::Object(other)) => are_alike(one, other, same),
            (Value::Array(one), Value::Array(other)) if one.len() == other.len() => {
                one.iter().zip(other).all(|(one, other)| is_like(one, other, same))
            }
            _ => one == other,
        }
    }
    one.len() == other.len()
        && one.iter().all(|(key, one)| other.get(key).is_some_and(|it| is_like(one, it, same)))
}
