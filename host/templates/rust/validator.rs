//! A validator judges the content of a dataset, a result or metrics.

#![forbid(unsafe_code)]

use metewand_plugin_api::{Catalog, Finding, Result, Subject, Validator};
use serde::Deserialize;

fn catalog() -> Catalog {
    Catalog::new(env!("CARGO_PKG_VERSION")).validator(NAME, |setup| setup.options::<Plugin>())
}

metewand_plugin_api::export!(catalog);

const NAME: &str = "@NAME@";

/// The manifest's `options`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Plugin {
    #[serde(default)]
    forbidden: Vec<String>,
}

impl Validator for Plugin {
    fn validate(&self, subject: &Subject) -> Result<Vec<Finding>> {
        // Each finding refuses the output. Its files are in `subject.directory`.
        let mut findings = Vec::new();
        for key in &self.forbidden {
            if subject.document["data"].get(key).is_some() {
                findings.push(Finding::new(format!("`{key}` is not allowed")).at("/data"));
            }
        }
        Ok(findings)
    }
}

#[cfg(test)]
mod tests {
    use metewand_plugin_api::serde_json::json;

    #[test]
    fn it_conforms() {
        metewand_plugin_api::conformance::check(super::catalog(), json!({}));
    }
}
