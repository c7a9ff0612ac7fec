//! The suite that authors run on their own plugins.

use metewand_plugin_api::conformance::check;
use metewand_plugin_api::serde_json::json;

#[test]
fn it_conforms() {
    check(metewand_plugin_pipe::catalog(), json!({}));
}
