//! The validator `schema`: holds an output to the JSON Schema that the manifest declares for it.

use metewand_plugin_api::{Catalog, Error, Finding, Result, Role, Setup, Subject, Validator};

const MOST_FINDINGS: usize = 10;
/// Beyond this a message is mostly the offending value, which may be a million numbers.
const LONGEST_MESSAGE: usize = 300;

pub fn catalog() -> Catalog {
    Catalog::new(env!("CARGO_PKG_VERSION")).validator("schema", Schema::new)
}

struct Schema {
    compiled: Option<jsonschema::Validator>,
    /// The JSON pointer of the part of an envelope that the schema is about.
    part: &'static str,
}

impl Schema {
    fn new(setup: &Setup) -> Result<Self> {
        setup.no_options()?;
        // jsonschema is built without its retrievers, so a `$ref` to elsewhere is an error.
        let compiled = setup.schema.as_ref().map(jsonschema::validator_for).transpose();
        let compiled = compiled.map_err(|error| {
            let place = error.instance_path().as_str();
            Error::misconfigured(format!(
                "the schema is not valid: {error}{}",
                if place.is_empty() { String::new() } else { format!(" (at {place})") }
            ))
        })?;
        Ok(Self {
            compiled,
            part: if setup.role == Role::DatasetMaterializer { "" } else { "/data" },
        })
    }
}

impl Validator for Schema {
    fn validate(&self, subject: &Subject) -> Result<Vec<Finding>> {
        let part = subject
            .document
            .pointer(self.part)
            .ok_or_else(|| Error::new("the envelope has no `data`"))?;
        let Some(schema) = self.compiled.as_ref().filter(|schema| !schema.is_valid(part)) else {
            return Ok(Vec::new());
        };
        let findings = schema.iter_errors(part).take(MOST_FINDINGS).map(|error| {
            let message =
                Some(error.to_string()).filter(|message| message.len() <= LONGEST_MESSAGE);
            let message = message.unwrap_or_else(|| error.masked().to_string());
            let location = format!("{}{}", self.part, error.instance_path());
            Finding::new(shortened(message)).at(shortened(location))
        });
        Ok(findings.collect())
    }

    fn has_checks(&self) -> bool {
        self.compiled.is_some()
    }
}

/// Masking hides values but not keys, which a worker can make as long as it likes.
fn shortened(text: String) -> String {
    if text.len() <= LONGEST_MESSAGE {
        return text;
    }
    format!("{}…", &text[..text.floor_char_boundary(LONGEST_MESSAGE)])
}
