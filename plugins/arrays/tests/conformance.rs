//! The suite that authors run on their own plugins.

use metewand_plugin_api::conformance::check;
use metewand_plugin_api::serde_json::json;

#[test]
fn it_conforms() {
    check(metewand_plugin_arrays::catalog(), json!({}));
    let options = json!({"shape": [-1], "data_type": "f8", "finite": true});
    check(metewand_plugin_arrays::catalog(), options);
}
