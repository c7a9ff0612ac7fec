//! The plugin `arrays` as a shared library.

#![forbid(unsafe_code)]

metewand_plugin_api::export!(metewand_plugin_arrays::catalog);
