//! The RFC 8785 examples and JSONTestSuite's valid texts, read from the folders
//! `rfc8785` and `json-test-suite` under `METEWAND_JSON_VECTORS`.

use std::path::PathBuf;
use std::{env, fs};

use metewand_protocol::json::{canonical, parse};

/// The valid JSON texts that lie outside the domain.
fn expected_refusal(name: &str) -> Option<&'static str> {
    match name {
        "values.json"
        | "y_number.json"
        | "y_number_real_capital_e.json"
        | "y_number_real_exponent.json"
        | "y_number_real_fraction_exponent.json"
        | "y_object_extreme_numbers.json" => Some("unsafe_integer"),
        "y_object_duplicated_key.json" | "y_object_duplicated_key_and_value.json" => {
            Some("duplicate_keys")
        }
        _ => None,
    }
}

fn folder(name: &str) -> PathBuf {
    PathBuf::from(env::var_os("METEWAND_JSON_VECTORS").expect("METEWAND_JSON_VECTORS")).join(name)
}

/// The names and values of a folder's texts, once exactly the expected ones were refused.
fn accepted(name: &str) -> Vec<(String, serde_json::Value)> {
    let mut values = Vec::new();
    for entry in fs::read_dir(folder(name)).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if name.ends_with(".json") {
            let outcome = parse(&fs::read(entry.path()).unwrap());
            let refusal = outcome.as_ref().err().map(|error| error.code());
            assert_eq!(refusal, expected_refusal(&name), "{name}");
            values.extend(outcome.map(|value| (name, value)));
        }
    }
    values
}

#[test]
#[ignore = "needs the public JSON test files in METEWAND_JSON_VECTORS"]
fn the_rfc_examples_give_their_published_bytes() {
    let inputs = accepted("rfc8785/input");
    assert_eq!(inputs.len(), 5);
    for (name, value) in inputs {
        let expected = fs::read(folder("rfc8785/output").join(&name)).unwrap();
        assert_eq!(canonical(&value).unwrap(), expected, "{name}");
    }
}

#[test]
#[ignore = "needs the public JSON test files in METEWAND_JSON_VECTORS"]
fn valid_texts_keep_their_value_in_canonical_form() {
    let inputs = accepted("json-test-suite");
    assert_eq!(inputs.len(), 88);
    for (name, value) in inputs {
        assert_eq!(parse(&canonical(&value).unwrap()), Ok(value), "{name}");
    }
}
