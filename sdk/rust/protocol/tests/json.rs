//! The edges of the JSON domain, and the canonical form.

mod support;

use std::collections::BTreeMap;

use metewand_protocol::json::{JsonError, MAX_DEPTH, MAX_SAFE_INTEGER, canonical, parse, to_value};
use proptest::prelude::*;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

fn spelled(value: &impl Serialize) -> String {
    String::from_utf8(canonical(value).unwrap()).unwrap()
}

/// An object whose members are serialized in the given order.
struct Pairs<V>(Vec<(String, V)>);

impl<V: Serialize> Serialize for Pairs<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

#[test]
fn each_refused_text_has_its_own_error() {
    let cases: [(&str, &[&[u8]]); 7] = [
        ("byte_order_mark", &[b"\xef\xbb\xbf{}"]),
        ("invalid_utf8", &[b"\"\xff\"", b"\"\xed\xa0\x80\""]),
        ("duplicate_keys", &[br#"[{"a":1,"\u0061":1}]"#]),
        (
            "lone_surrogate",
            &[br#""\ud800""#, br#""\udc00""#, br#""\ud800\n""#, br#"{"\ud800\u0041":1}"#],
        ),
        ("non_finite_number", &[b"1e400", b"-1e400", b"NaN", b"[1,\n Infinity]", b"[-Infinity]"]),
        ("unsafe_integer", &[b"9007199254740992", b"-9007199254740992", b"9007199254740991.5"]),
        ("malformed_json", &[b"", b"{", b"{} {}", b"[1,]", b"01", b"\"\n\"", br#""\u12""#]),
    ];
    for (code, texts) in cases {
        for text in texts {
            assert_eq!(parse(text).unwrap_err().code(), code, "{}", text.escape_ascii());
        }
    }
}

#[test]
fn integral_numbers_read_as_integers() {
    let value = parse(b"[1.0, -0, -0.0, 1e2, 1e-400, 9007199254740991.4, -9007199254740991]");
    assert_eq!(value, Ok(json!([1, 0, 0, 100, 0, MAX_SAFE_INTEGER, -(MAX_SAFE_INTEGER as i64)])));
    assert_eq!(to_value(&[1.0, -0.0, 0.5]), Ok(json!([1, 0, 0.5])));
}

#[test]
fn fractions_are_spelled_as_in_ecmascript() {
    let numbers = [0.000001, 1e-7, -1.5e-9, 5e-324, 0.1 + 0.2, 4503599627370495.5];
    assert_eq!(
        spelled(&numbers),
        "[0.000001,1e-7,-1.5e-9,5e-324,0.30000000000000004,4503599627370495.5]"
    );
}

#[test]
fn keys_sort_by_unescaped_utf16() {
    let value = json!({"\u{e000}": 5, "\u{10000}": 4, "A": 3, "\"": 2, "\n": 1, "": 0});
    assert_eq!(
        spelled(&value),
        "{\"\":0,\"\\n\":1,\"\\\"\":2,\"A\":3,\"\u{10000}\":4,\"\u{e000}\":5}"
    );
}

#[test]
fn rust_values_outside_the_domain_are_errors() {
    assert_eq!(to_value(&[Some(f64::NAN)]), Err(JsonError::NonFinite));
    assert_eq!(canonical(&f32::NEG_INFINITY), Err(JsonError::NonFinite));
    for outcome in
        [to_value(&(1_u64 << 53)), to_value(&i64::MIN), to_value(&u128::MAX), to_value(&1e300)]
    {
        assert!(matches!(outcome, Err(JsonError::UnsafeInteger(_))));
    }
    let repeated = Pairs(vec![("a".into(), 1), ("a".into(), 2)]);
    assert_eq!(canonical(&repeated), Err(JsonError::DuplicateKey("a".into())));
    let keyed_by_pairs = BTreeMap::from([((1, 2), 3)]);
    assert!(matches!(canonical(&keyed_by_pairs), Err(JsonError::Unrepresentable(_))));
}

#[test]
fn rust_types_take_the_shapes_of_serde_json() {
    #[derive(Serialize)]
    enum Shape {
        Unit,
        Newtype(char),
        Tuple(f32, ()),
        Struct { z: Option<u8>, a: BTreeMap<i8, bool> },
    }
    let a = BTreeMap::from([(-1, true), (9, false), (10, true)]);
    let shapes =
        [Shape::Unit, Shape::Newtype('é'), Shape::Tuple(0.1, ()), Shape::Struct { z: None, a }];
    assert_eq!(spelled(&shapes), spelled(&serde_json::to_value(&shapes).unwrap()));
}

#[test]
fn nesting_has_the_same_limit_in_both_directions() {
    let wrappers: [fn(Value) -> Value; 2] = [|inner| json!([inner]), |inner| json!({"k": inner})];
    for wrap in wrappers {
        let deepest = (0..MAX_DEPTH).fold(Value::Null, |inner, _| wrap(inner));
        assert_eq!(to_value(&deepest).as_ref(), Ok(&deepest));
        let deeper = wrap(deepest);
        assert_eq!(canonical(&deeper), Err(JsonError::TooDeep));
        assert_eq!(to_value(&deeper), Err(JsonError::TooDeep));
        assert_eq!(parse(deeper.to_string().as_bytes()), Err(JsonError::TooDeep));
    }
}

#[test]
fn endless_nesting_does_not_overflow_the_stack() {
    struct Endless;
    impl Serialize for Endless {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            [Endless].serialize(serializer)
        }
    }
    assert_eq!(canonical(&Endless), Err(JsonError::TooDeep));
    assert_eq!(parse(&vec![b'['; 1 << 20]), Err(JsonError::TooDeep));
}

fn text() -> impl Strategy<Value = String> {
    prop::collection::vec(any::<char>(), 0..4).prop_map(String::from_iter)
}

fn value() -> impl Strategy<Value = Value> {
    let limit = MAX_SAFE_INTEGER as i64;
    let fraction = any::<f64>().prop_filter("a fraction", |number| number.fract().abs() > 0.0);
    let scalar = prop_oneof![
        any::<Option<bool>>().prop_map(Value::from),
        (-limit..=limit).prop_map(Value::from),
        fraction.prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    scalar.prop_recursive(4, 32, 5, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(support::seeded())]

    #[test]
    fn any_spelling_of_a_value_reads_back_as_that_value(value in value()) {
        let bytes = canonical(&value)?;
        prop_assert!(!bytes.contains(&b'\n'));
        prop_assert_eq!(&parse(&bytes)?, &value);
        prop_assert_eq!(&parse(&serde_json::to_vec_pretty(&value)?)?, &value);
    }

    #[test]
    fn members_come_out_in_utf16_order(members in prop::collection::btree_map(text(), value(), 0..6)) {
        let mut pairs = Pairs(members.into_iter().rev().collect());
        let written = spelled(&pairs);
        pairs.0.sort_by_key(|(key, _)| key.encode_utf16().collect::<Vec<_>>());
        let members = pairs.0.iter().map(|(key, value)| format!("{}:{}", json!(key), spelled(value)));
        prop_assert_eq!(written, format!("{{{}}}", members.collect::<Vec<_>>().join(",")));
    }

    #[test]
    fn reading_and_writing_judge_a_double_alike(number in any::<u64>().prop_map(f64::from_bits)) {
        prop_assume!(number.is_finite());
        let read = parse(format!("{number:e}").as_bytes());
        prop_assert_eq!(read.is_ok(), number.abs() < 9007199254740992.0);
        prop_assert_eq!(read, to_value(&number));
    }

    #[test]
    fn a_damaged_text_is_refused_or_lies_in_the_domain(
        value in value(),
        place in any::<prop::sample::Index>(),
        byte in any::<u8>(),
    ) {
        let mut bytes = canonical(&value)?;
        *place.get_mut(&mut bytes) = byte;
        if let Ok(read) = parse(&bytes) {
            prop_assert_eq!(to_value(&read)?, read);
        }
    }
}
