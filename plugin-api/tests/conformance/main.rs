//! Every check of the conformance suite fails for a plugin that is broken in its way.

#![cfg(target_os = "linux")]

mod launchers;
mod transports;
mod validators;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use metewand_plugin_api::serde_json::json;
use metewand_plugin_api::{Catalog, Kind, Result, Setup, conformance};

/// A flaw, the promise that it breaks, and a part of the reason given.
type Flaw = (&'static str, &'static str, &'static str);

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Flawed {
    flaw: String,
}

fn flawed(setup: &Setup) -> Result<Flawed> {
    setup.options()
}

fn complaint(catalog: Catalog, flaw: &str) -> String {
    let check = AssertUnwindSafe(|| conformance::check(catalog, json!({"flaw": flaw})));
    catch_unwind(check).map_or_else(|panic| *panic.downcast().unwrap(), |()| String::new())
}

/// All at once, since many flaws show only when the suite's patience ends.
fn assert_caught(kind: Kind, catalog: fn() -> Catalog, flaws: &[Flaw]) {
    assert_eq!(complaint(catalog(), "none"), "");
    thread::scope(|scope| {
        for (flaw, promise, reason) in flaws {
            scope.spawn(move || {
                let said = complaint(catalog(), flaw);
                let start = format!("- the {kind} `flawed` must {promise}");
                let caught = |line: &str| line.starts_with(&start) && line.contains(reason);
                assert!(said.lines().any(caught), "`{flaw}` was missed: {said}");
            });
        }
    });
}

#[test]
fn an_empty_catalog_does_not_conform() {
    assert!(complaint(Catalog::new("1"), "none").contains("it holds no plugin"));
}

#[test]
fn every_plugin_must_take_the_given_options_and_no_others() {
    let lax = |_: &Setup| Ok(Flawed { flaw: "none".into() });
    let catalog = Catalog::new("1")
        .launcher("lax", lax)
        .transport("lax", lax)
        .validator("lax", lax)
        .validator("strict", |setup| setup.no_options().and_then(|()| flawed(setup)))
        .validator("rash", |setup| Ok(flawed(setup).unwrap()));
    let said = complaint(catalog, "none");
    for expected in [
        "launcher `lax` must refuse an unknown option",
        "transport `lax` must refuse an unknown option",
        "validator `lax` must refuse an unknown option",
        "`strict` must accept these options: it takes no options",
        "`rash` must refuse an unknown option: it panicked",
    ] {
        assert!(said.contains(expected), "{said}");
    }
}
