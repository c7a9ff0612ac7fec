//! Packs the data, the scripts and the style into one HTML file.

use include_dir::{Dir, include_dir};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Map, Value, json};

/// How every report begins, which tells it from a file of the user's.
pub const OPENING: &str = "<!doctype html>\n<!-- Written by metewand report -->\n";

static MODULES: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/report/page");

/// What a `data:` URL would drop or take for its own syntax.
const RESERVED: &AsciiSet = &CONTROLS.add(b'%').add(b'#').add(b'?');

pub fn html(data: &Value) -> String {
    format!(
        include_str!("page.html"),
        opening = OPENING,
        style = include_str!("style.css"),
        data = embedded(data),
        d3_licence = include_str!("vendor/d3.LICENSE"),
        d3 = include_str!("vendor/d3.min.js"),
        plot_licence = include_str!("vendor/plot.LICENSE"),
        plot = include_str!("vendor/plot.umd.min.js"),
        modules = embedded(&json!({"imports": imports(&MODULES)})),
    )
}

/// JSON that cannot end the script element around it.
pub fn embedded(value: &Value) -> String {
    value.to_string().replace('<', "\\u003c")
}

/// An import map, through which the modules find each other without a bundler.
fn imports(folder: &Dir) -> Map<String, Value> {
    let own = folder.files().map(|file| {
        let source = String::from_utf8_lossy(file.contents());
        let url = format!(
            "data:text/javascript;charset=utf-8,{}",
            utf8_percent_encode(&source, RESERVED)
        );
        (file.path().with_extension("").display().to_string(), url.into())
    });
    own.chain(folder.dirs().flat_map(imports)).collect()
}
