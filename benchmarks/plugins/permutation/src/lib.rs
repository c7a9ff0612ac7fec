//! The validator `permutation`: the list `field` of a result, if it has n entries, holds each of
//! 0 to n − 1 once. A JSON Schema cannot say that.

#![forbid(unsafe_code)]

use metewand_plugin_api::{Catalog, Finding, Result, Subject, Validator};
use serde::Deserialize;

fn catalog() -> Catalog {
    Catalog::new(env!("CARGO_PKG_VERSION"))
        .validator("permutation", |setup| setup.options::<Permutation>())
}

metewand_plugin_api::export!(catalog);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Permutation {
    field: String,
}

impl Validator for Permutation {
    fn validate(&self, subject: &Subject) -> Result<Vec<Finding>> {
        let fault = match Vec::<usize>::deserialize(&subject.document["data"][&self.field]) {
            Ok(mut indices) => {
                indices.sort_unstable();
                (0..indices.len())
                    .find(|index| indices.binary_search(index).is_err())
                    .map(|index| format!("it is no permutation: {index} is missing"))
            }
            Err(error) => Some(format!("it is no list of indices: {error}")),
        };
        let finding = fault.map(|fault| Finding::new(fault).at(format!("/data/{}", self.field)));
        Ok(finding.into_iter().collect())
    }
}

#[test]
fn it_conforms() {
    let options = metewand_plugin_api::serde_json::json!({"field": "tour"});
    metewand_plugin_api::conformance::check(catalog(), options);
}
