//! What `arrays` finds in files that are written here byte by byte.

use std::fs;

use metewand_plugin_api::serde_json::{Value, from_value, json};
use metewand_plugin_api::{Digest, Finding, Library, Result, Role, Setup, Subject, Validator};

fn set_up(options: Value) -> Result<Box<dyn Validator>> {
    let options = from_value(options)?;
    let setup = Setup { options, ..Setup::new(Role::Implementation, "/".into()) };
    Library::from(metewand_plugin_arrays::catalog()).validator("arrays", &setup)
}

fn findings(options: Value, path: &str, bytes: &[u8], declared: Option<Value>) -> Vec<Finding> {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("sub")).unwrap();
    fs::write(folder.path().join(path), bytes).unwrap();
    let mut file = json!({
        "path": path, "sha256": Digest::of(bytes), "size_bytes": bytes.len(), "media_type": "a/b",
    });
    if let Some(declared) = declared {
        file["representation"] = declared;
    }
    let document = json!({"schema_version": 1, "data": {}, "files": [file]});
    let subject = Subject { directory: folder.path().into(), manifest: "m".into(), document };
    set_up(options).unwrap().validate(&subject).unwrap()
}

fn said(options: Value, bytes: &[u8], declared: Option<Value>) -> String {
    let found = findings(options, "x.npy", bytes, declared);
    found.into_iter().map(|finding| finding.message).collect::<Vec<_>>().join("; ")
}

fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn scalars_empty_arrays_and_each_version_are_accepted() {
    let first = npy("'<f8'", "", &[0; 8]);
    let later =
        |version| [&first[..6], &[version, 0], &first[8..10], &[0, 0], &first[10..]].concat();
    let hollow = npy("[('a', '<f8', (0,))]", "9999999999999,", &[]);
    for bytes in [later(2), later(3), npy("'<f8'", "0, 3", &[]), hollow, first] {
        assert_eq!(said(json!({"finite": true}), &bytes, None), "");
    }
}

#[test]
fn a_malformed_file_is_a_finding() {
    let deep = format!("[(')))', {}", "(".repeat(5000));
    for (bytes, expected) in [
        (b"1,2,3\n".to_vec(), "does not start as one"),
        (b"\x93NUMPY\x02\0\xff\xff\xff\xff{".to_vec(), "longer than"),
        (npy("'<f8'", "2,", &[0; 15]), "calls for 16 bytes of data, but it has 15"),
        (npy("'<f8'", "2,", &[0; 17]), "calls for 16 bytes of data, but it has 17"),
        (npy("'<f8'", "4294967296, 4294967296", &[]), "too large"),
        (npy("'<f8'", "2305843009213693952,", &[]), "too large"),
        (npy("'<f8'", "-1,", &[]), "negative"),
        (npy("'|O'", "1,", &[0; 8]), "pickled"),
        (npy("[('a', '|O')]", "1,", &[0; 8]), "pickled"),
        (npy("open()", "1,", &[]), "not a Python literal"),
        (npy(&deep, "1,", &[]), "too intricate"),
    ] {
        let said = said(json!({}), &bytes, None);
        assert!(said.contains(expected), "{expected}: {said}");
    }
    let whole = npy("'<f8'", "1,", &[0; 8]);
    assert!((0..whole.len()).all(|end| !said(json!({}), &whole[..end], None).is_empty()));
}

#[test]
fn types_go_by_name_or_descriptor() {
    for (descr, width, right, wrong) in [
        ("'<f8'", 8, ["float64", "<f8", "f8"], [">f8", "float32", "int64"]),
        ("'>c8'", 8, ["complex64", ">c8", "c8"], ["<c8", "complex128", "f8"]),
        ("'|u1'", 1, ["uint8", "<u1", "|u1"], ["int8", "bool", "u8"]),
        ("'|b1'", 1, ["bool", "b1", "|b1"], ["uint8", "bytes", "S1"]),
        ("'<U5'", 20, ["str", "U5", "str160"], ["U4", ">U5", "bytes"]),
        ("'<M8[s]'", 8, ["datetime64[s]", "M8[s]", "<M8[s]"], ["M8[D]", "timedelta64[s]", "i8"]),
    ] {
        let bytes = npy(descr, "1,", &vec![0; width]);
        let both =
            |name| said(json!({"data_type": name}), &bytes, Some(json!({"data_type": name})));
        assert_eq!(right.map(both), ["", "", ""]);
        for name in wrong {
            let start = format!("the type is {descr}, but `{name}` is");
            assert_eq!(both(name), format!("{start} declared; {start} required"));
        }
    }
}

#[test]
fn the_declared_representation_must_be_true() {
    let declare = |bytes: &[u8], declared| said(json!({}), bytes, Some(declared));
    let big = npy("'>i2'", "2, 3", &[0; 12]);
    assert_eq!(declare(&big, json!({"shape": [2, 3], "byte_order": "big"})), "");
    assert_eq!(declare(&big, json!({"shape": [6]})), "the shape is [2, 3], but [6] is declared");
    assert!(declare(&big, json!({"data_type": "real"})).contains("`real` is unknown"));
    for order in ["little", "not_applicable"] {
        assert!(declare(&big, json!({"byte_order": order})).contains(order));
        assert_eq!(declare(&npy("'|u1'", "1,", &[0]), json!({"byte_order": order})), "");
    }
}

#[test]
fn a_required_shape_may_leave_lengths_open() {
    let bytes = npy("'|u1'", "2, 3", &[0; 6]);
    let fits = |shape: &[i64]| said(json!({"shape": shape}), &bytes, None).is_empty();
    assert!(fits(&[2, 3]) && fits(&[-1, 3]) && fits(&[-1, -1]));
    assert!(!fits(&[-1, 2]) && !fits(&[-1]) && !fits(&[2, 3, -1]) && !fits(&[]));
}

#[test]
fn nan_and_infinity_are_found_at_the_end_of_a_long_array() {
    let halves = [0x7bff_u16, 0x7e00, 0xfc00].map(|bits| bits.to_be_bytes().to_vec());
    let singles = [f32::MAX, f32::NAN, f32::NEG_INFINITY].map(|it| it.to_be_bytes().to_vec());
    let doubles = [f64::MAX, f64::NAN, f64::NEG_INFINITY].map(|it| it.to_be_bytes().to_vec());
    for (kind, count, values) in [
        ("f2", 40_000, &halves),
        ("f4", 40_000, &singles),
        ("f8", 40_000, &doubles),
        ("c8", 20_000, &singles),
        ("c16", 20_000, &doubles),
    ] {
        for order in ['>', '<'] {
            let mut values = values.clone();
            values.iter_mut().filter(|_| order == '<').for_each(|value| value.reverse());
            let refused = values.each_ref().map(|last| {
                let data = [values[0].repeat(39_999), last.clone()].concat();
                let bytes = npy(&format!("'{order}{kind}'"), &format!("{count},"), &data);
                assert_eq!(said(json!({}), &bytes, None), "");
                said(json!({"finite": true}), &bytes, None).contains("NaN or infinity")
            });
            assert_eq!(refused, [false, true, true], "{order}{kind}");
        }
    }
}

#[test]
fn finite_reaches_into_records_and_never_passes_what_it_cannot_read() {
    let finite = |bytes: Vec<u8>| said(json!({"finite": true}), &bytes, None);
    let record = |last: f32| [[0xff; 4], [0; 4], last.to_le_bytes()].concat();
    let records = |last| {
        npy("[('n', '<i4'), ('x', '<f4', (2,))]", "2,", &[record(1.0), record(last)].concat())
    };
    assert_eq!(finite(records(1.0)), "");
    assert!(finite(records(f32::NAN)).contains("NaN"));
    assert!(finite(npy("'<f16'", "1,", &[0; 16])).contains("cannot be checked"));
}

#[test]
fn the_glob_chooses_the_files_and_a_required_array_must_be_there() {
    let places = |options, path| -> Vec<_> {
        findings(options, path, b"junk", None).into_iter().flat_map(|it| it.location).collect()
    };
    assert_eq!(places(json!({}), "sub/x.npy"), ["sub/x.npy"]);
    assert_eq!(places(json!({"files": "*.bin"}), "x.bin"), ["x.bin"]);
    assert!(places(json!({"finite": true}), "x.csv").is_empty());
    assert!(places(json!({"files": "*.npy"}), "sub/x.npy").is_empty());
    assert_eq!(places(json!({"shape": [1]}), "x.csv"), ["/files"]);
    assert_eq!(places(json!({"files": "y.npy", "data_type": "f8"}), "x.npy"), ["/files"]);
}

#[test]
fn a_bad_option_is_refused_by_name() {
    for (name, value) in [("files", json!("[")), ("shape", json!([-2])), ("data_type", json!("f7"))]
    {
        let error = set_up(json!({name: value})).err().unwrap();
        assert!(error.is_misconfiguration() && error.to_string().contains(name), "{error}");
    }
}

#[test]
fn no_array_is_required_of_metrics() {
    let options = from_value(json!({"shape": [3]})).unwrap();
    let setup = Setup { options, ..Setup::new(Role::ProblemEvaluator, "/".into()) };
    let arrays = Library::from(metewand_plugin_arrays::catalog()).validator("arrays", &setup);
    assert!(!arrays.unwrap().has_checks());
}
