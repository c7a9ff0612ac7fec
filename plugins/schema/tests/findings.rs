//! The validator `schema`: what it finds, and which schemas it refuses.

use metewand_plugin_api::serde_json::{Value, json};
use metewand_plugin_api::{Finding, Library, Result, Role, Setup, Subject, Validator};

fn validator(role: Role, schema: Option<Value>) -> Result<Box<dyn Validator>> {
    let setup = Setup { schema, ..Setup::new(role, "/".into()) };
    Library::from(metewand_plugin_schema::catalog()).validator("schema", &setup)
}

fn findings(role: Role, schema: Value, document: Value) -> Vec<Finding> {
    let subject = Subject { directory: "/".into(), manifest: "manifest.json".into(), document };
    validator(role, Some(schema)).unwrap().validate(&subject).unwrap()
}

#[test]
fn a_schema_covers_a_whole_dataset_manifest_and_otherwise_the_data() {
    let count = |role, key| findings(role, json!({"required": [key]}), json!({"data": {"x": 1}}));
    let counts = |role| ["data", "x"].map(|key| count(role, key).len());
    assert_eq!(counts(Role::DatasetMaterializer), [0, 1]);
    assert_eq!(counts(Role::Implementation), [1, 0]);
    assert_eq!(counts(Role::ProblemEvaluator), [1, 0]);
}

#[test]
fn a_finding_says_what_and_where() {
    let schema = json!({"properties": {"sum": {"type": "number"}}});
    assert_eq!(
        findings(Role::Implementation, schema, json!({"data": {"sum": "six"}})),
        [Finding::new(r#""six" is not of type "number""#).at("/data/sum")]
    );
}

#[test]
fn findings_are_few() {
    let schema = json!({"items": {"type": "string"}});
    assert_eq!(findings(Role::Implementation, schema, json!({"data": vec![0; 1000]})).len(), 10);
}

#[test]
fn findings_are_short() {
    let document = json!({"data": {"é".repeat(10_000): vec![0; 10_000]}});
    for schema in [
        json!({"type": "string"}),
        json!({"properties": {"sum": true}, "additionalProperties": false}),
        json!({"additionalProperties": {"type": "string"}}),
    ] {
        let [finding] = &findings(Role::Implementation, schema, document.clone())[..] else {
            panic!("expected one finding");
        };
        assert!(finding.message.len() < 400);
        assert!(finding.location.as_ref().unwrap().len() < 400);
    }
}

#[test]
fn only_a_schema_gives_it_checks() {
    assert!(!validator(Role::Implementation, None).unwrap().has_checks());
    assert!(validator(Role::Implementation, Some(json!({}))).unwrap().has_checks());
}

fn assert_refused(schema: Value) {
    let error = validator(Role::Implementation, Some(schema)).err().expect("a refusal");
    assert!(error.to_string().starts_with("the schema is not valid"), "{error}");
}

#[test]
fn a_bad_schema_is_refused_at_setup() {
    assert_refused(json!({"type": "numeral"}));
    assert_refused(json!({"pattern": "("}));
    assert_refused(json!({"$schema": "urn:example:unknown-draft"}));
    assert_refused(json!(7));
}

#[test]
fn a_reference_to_another_document_is_not_fetched() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "{}").unwrap();
    assert_refused(json!({"$ref": format!("file://{}", file.path().display())}));
}
